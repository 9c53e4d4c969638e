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

dev_pot() {
  local catalogue
  need_packages build
  translatable_files >po/POTFILES
  message_template >po/suture.pot
  for catalogue in po/*.po; do
    [[ -f $catalogue ]] || continue
    msgmerge --quiet --previous --no-wrap "$catalogue" po/suture.pot |
      msgattrib --no-obsolete --no-wrap --output-file="$catalogue"
    msgfmt --statistics --verbose --output-file=/dev/null "$catalogue"
  done
}
