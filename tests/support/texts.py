"""Made-up text in many scripts, with the cases on which tokenizers part ways."""

import random

SENTENCES = [
    "The ferry wasn't late; we'd simply misread the timetable, and they're kind about it.",
    "Überall im Städtchen roch es nach Grießbrei, ÄPFELN und nasser Straße.",
    "L'été dernier, Zoé a repeint la façade « à l'ancienne » pour 1 250,50 €.",
    "İlk ışıkta IĞDIR yoluna çıktık. Chúng tôi uống cà phê sữa đá ở Huế.",
    "Ёжик нёс домой три яблока и ЖЁЛТЫЙ лист, не зная дороги.",
    "Ο ΚΗΠΟΣ της γιαγιάς ανθίζει κάθε Μάιο.",
    "ذَهَبَ الصيادُ إلى النهر في الساعة ٥ صباحًا، ولم يَعُد.",
    "הַסֵּפֶר מונח על השולחן ליד החלון.",
    "किसान ने सुबह खेत में गेहूँ बोया और क़लम से हिसाब लिखा।",
    "அவள் நூலகத்தில் புத்தகம் படிக்கிறாள். সে নদীর ধারে বসে ছিল।",
    "แมวดำนอนอยู่ใต้โต๊ะทำงานทั้งวัน",
    "昨天下午，我们在河边修好了那辆旧自行车。",
    "猫がこたつで丸くなる。ラーメンを３杯ください！",
    "할머니는 아침마다 마당에 물을 주신다.",
    "for (i = 0; i < n_rows; i++) { total += row[i]->score * 1e-5; } // https://example.org/a?b=c#d",
]

AWKWARD = [
    *[" ", "  ", "     ", "\t", "\r", "\x0b", "\x0c", "\x1c", "\x85", "\xa0", "\u2003", "\u2028", "\u3000"],
    *["\x00", "\x01", "\x7f", "\xad", "\u200b", "\u200c", "\u200d", "\u200e", "\ufeff", "\ufffd", "\ue000"],
    *["▁", "▁▁", "Ġ", "##", "##ing", "</w>", "<0x41>", "<unk>", "<s>", "</s>", "<pad>", "<mask>", " <mask> "],
    *["[MASK]", "[UNK]", "[CLS]", "<extra_id_0>", "<extra_id_12>", "<|endoftext|>", "<|en|>", "<|0.02|>"],
    *["ｶﾞｷﾞ", "ﬁﬂ", "Ⅻ", "Ⓐ", "①", "½", "x²", "™", "㍿", "ＡＢＣ", "ǅ", "ẞ", "ſ", "…", "´", "ﷺ"],
    *["e\u0301", "a\u0323\u0302", "\u0301", " \u0308", "ª\u0301", "\u1112\u1161\u11ab", "\u0600١", "ㄱㅏ"],
    *["😀", "👩🏽\u200d🔬", "🇨🇭", "❤\ufe0f", "𝒜𝕓", "𠮷", "ᚠᚢᚦ", "\U000e0067"],
    *[
        "'s",
        "'S",
        "'ll",
        "''d",
        "’s",
        "...",
        "!!!!!!!",
        "-----------",
        "0000000",
        "3.14159",
        "るるる",
        "aaaaaaa",
    ],
    "w" * 101,
]


def generate_lines(count, seed=0):
    """Lines without LF: whole sentences, each awkward case alone, then mixtures of both."""
    generator = random.Random(seed)
    words = [word for sentence in SENTENCES for word in sentence.split()]
    lines = [*SENTENCES, "", *AWKWARD]
    while len(lines) < count:
        parts = []
        for _ in range(generator.randint(1, 14)):
            word = generator.choice(AWKWARD if generator.random() < 0.3 else words)
            if generator.random() < 0.15:
                word = word[generator.randrange(len(word)) :]
            parts += [
                word.upper() if generator.random() < 0.1 else word,
                generator.choice(["", " ", " ", " "]),
            ]
        lines.append("".join(parts))
    return lines[:count]


def write_lines(path, lines):
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    return path
