<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <!-- A template's resource is APP_PATH "/sut-name.ui". -->
  <gresource prefix="@APP_PATH@">
    <file>style.css</file>

    <!-- The window -->

    <!-- Inspect and Compare -->

    <!-- Vocabulary -->
    <file>sut-align-bar.ui</file>
    <file>sut-pair-table.ui</file>
    <file>sut-vocabulary-view.ui</file>

    <!-- Keys -->
  </gresource>
  <gresource prefix="@APP_PATH@/icons/scalable/actions">
    <file alias="suture-compare-symbolic.svg">icons/suture-compare-symbolic.svg</file>
    <file alias="suture-inspect-symbolic.svg">icons/suture-inspect-symbolic.svg</file>
    <file alias="suture-keys-symbolic.svg">icons/suture-keys-symbolic.svg</file>
    <file alias="suture-vocabulary-symbolic.svg">icons/suture-vocabulary-symbolic.svg</file>
  </gresource>
</gresources>
