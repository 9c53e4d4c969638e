"""English sentences and their German translations, generated from a small grammar."""

import random
from typing import NamedTuple

Pair = tuple[str, str]


class Domain(NamedTuple):
    """Words as "english=german". A German noun comes with its article, an adjective as its stem."""

    nouns: str
    verbs: str
    adjectives: str


COUNTRYSIDE = Domain(
    nouns="""dog=der.Hund cat=die.Katze horse=das.Pferd bird=der.Vogel cow=die.Kuh sheep=das.Schaf
        fox=der.Fuchs goat=die.Ziege pig=das.Schwein wolf=der.Wolf duck=die.Ente chicken=das.Huhn
        frog=der.Frosch mouse=die.Maus deer=das.Reh fish=der.Fisch owl=die.Eule rabbit=das.Kaninchen
        donkey=der.Esel goose=die.Gans calf=das.Kalb hedgehog=der.Igel bee=die.Biene lamb=das.Lamm
        man=der.Mann woman=die.Frau child=das.Kind teacher=der.Lehrer sister=die.Schwester
        girl=das.Mädchen""",
    verbs="""sees=sieht finds=findet seeks=sucht hears=hört chases=jagt feeds=füttert wakes=weckt
        loves=liebt carries=trägt knows=kennt fears=fürchtet watches=beobachtet""",
    adjectives="""small=klein big=groß old=alt young=jung quick=schnell slow=langsam hungry=hungrig
        wild=wild brown=braun white=weiß black=schwarz clever=klug""",
)

CLINIC = Domain(
    nouns="""doctor=der.Arzt midwife=die.Hebamme baby=das.Baby nurse=der.Pfleger mother=die.Mutter
        team=das.Team visitor=der.Besucher pharmacist=die.Apothekerin father=der.Vater
        surgeon=die.Chirurgin dentist=der.Zahnarzt patient=die.Patientin paramedic=der.Sanitäter
        family=die.Familie man=der.Mann woman=die.Frau child=das.Kind sister=die.Schwester
        girl=das.Mädchen""",
    verbs="""sees=sieht finds=findet seeks=sucht wakes=weckt knows=kennt examines=untersucht
        treats=behandelt vaccinates=impft comforts=tröstet calls=ruft""",
    adjectives="""small=klein old=alt young=jung clever=klug sick=krank healthy=gesund pale=blass
        calm=ruhig weak=schwach brave=tapfer""",
)

# By the nominative article: the article and the adjective's ending, for a subject and for an object.
DEFINITE = {"der": ("der e", "den en"), "die": ("die e", "die e"), "das": ("das e", "das e")}
INDEFINITE = {"der": ("ein er", "einen en"), "die": ("eine e", "eine e"), "das": ("ein es", "ein es")}


def _pick(words: str, rng: random.Random) -> Pair:
    english, german = rng.choice(words.split()).split("=")
    return english, german


def _noun_phrase(domain: Domain, case: int, rng: random.Random) -> Pair:
    english, entry = _pick(domain.nouns, rng)
    gender, german = entry.split(".")
    definite = rng.random() < 0.5
    article, ending = (DEFINITE if definite else INDEFINITE)[gender][case].split()
    if rng.random() < 0.6:
        adjective, stem = _pick(domain.adjectives, rng)
        english, german = f"{adjective} {english}", f"{stem}{ending} {german}"
    determiner = "the" if definite else "an" if english[0] in "aeiou" else "a"
    return f"{determiner} {english}", f"{article} {german}"


def _sentence(domain: Domain, rng: random.Random) -> Pair:
    parts = _noun_phrase(domain, 0, rng), _pick(domain.verbs, rng), _noun_phrase(domain, 1, rng)
    english, german = (" ".join(language) + "." for language in zip(*parts, strict=True))
    return english[0].upper() + english[1:], german[0].upper() + german[1:]


def make_pairs(domain: Domain, count: int, seed: int) -> list[Pair]:
    """`count` different sentences, each with its translation."""
    rng = random.Random(seed)
    pairs: dict[Pair, None] = {}
    while len(pairs) < count:
        pairs[_sentence(domain, rng)] = None
    return list(pairs)
