"""What the build says of the product."""

import re

from support import paths

_MESON_BUILD = (paths.SOURCE / "meson.build").read_text()
APP_ID = re.search(r"^app_id = '(.+)'$", _MESON_BUILD, re.MULTILINE)[1]
VERSION = re.search(r"^  version: '(.+)',$", _MESON_BUILD, re.MULTILINE)[1]
