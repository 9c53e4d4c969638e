# shellcheck shell=bash
# Part of ./dev: the template of messages and the catalogues in po/. Runs in the top folder.

translatable_files() {
  echo "# Written by ./dev pot."
  project_files | grep -E '^data/.*\.in$|^ui/.*\.ui$'
  project_files | grep -E '^src/.*\.[ch]$' | xargs grep -lE '\b(N?C?_|d?ngettext|g_dngettext) \(' || true
}

# Prints the template without a date or line numbers, so that it changes only when a message does.
message_template() {
  echo "# The messages of Suture, under its licence. Written by ./dev pot."
  translatable_files | xgettext --files-from=- --output=- --package-name=suture --from-code=UTF-8 \
    --add-location=file --no-wrap --add-comments=Translators \
    --keyword=_ --keyword=N_ --keyword=C_:1c,2 --keyword=NC_:1c,2 --keyword=g_dngettext:2,3 \
    --flag=g_dngettext:2:pass-c-format --flag=g_dngettext:3:pass-c-format |
    sed -e '1,/^#$/d' -e '/^"POT-Creation-Date:/d'
}

template_is_current() {
  translatable_files | diff po/POTFILES - && message_template | diff po/suture.pot - && return
  echo "po/POTFILES or po/suture.pot is out of date: run ./dev pot"
  false
}

# catalogues_are_complete FILE...: msgcmp fails on a message that is missing, untranslated or fuzzy.
catalogues_are_complete() {
  local catalogue status=0
  for catalogue in "$@"; do
    if ! grep -qxF "$(basename "$catalogue" .po)" po/LINGUAS; then
      echo "$catalogue is not built: add its language to po/LINGUAS"
      status=1
    fi
    if ! msgfmt --check --output-file=/dev/null "$catalogue" ||
      ! msgcmp --no-fuzzy-matching "$catalogue" po/suture.pot; then
      echo "$catalogue is incomplete or wrong: run ./dev pot, then translate its empty and fuzzy messages"
      status=1
    fi
  done
  return "$status"
}

dev_pot() {
  local catalogue
  need_packages build
  translatable_files >po/POTFILES
  message_template >po/suture.pot
  for catalogue in po/*.po; do
    msgmerge --quiet --previous --no-wrap "$catalogue" po/suture.pot |
      msgattrib --no-obsolete --no-wrap --output-file="$catalogue"
    msgfmt --statistics --verbose --output-file=/dev/null "$catalogue"
  done
}
