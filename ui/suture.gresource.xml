<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <!-- A template's resource is APP_PATH "/sut-name.ui". -->
  <gresource prefix="@APP_PATH@">
    <file>style.css</file>

    <!-- The window -->
    <file>sut-activity-bar.ui</file>
    <file>sut-banner.ui</file>
    <file>sut-conform-dialog.ui</file>
    <file>sut-drop-zones.ui</file>
    <file>sut-fit-dialog.ui</file>
    <file>sut-fit-trees.ui</file>
    <file>sut-model-button.ui</file>
    <file>sut-option-row.ui</file>
    <file>sut-save-dialog.ui</file>
    <file>sut-shortcuts.ui</file>
    <file>sut-start-page.ui</file>
    <file>sut-step-dialog.ui</file>
    <file>sut-step-preview.ui</file>
    <file>sut-step-row.ui</file>
    <file>sut-steps-panel.ui</file>
    <file>sut-window.ui</file>

    <!-- Inspect and Compare -->
    <file>sut-compare-details.ui</file>
    <file>sut-compare-view.ui</file>
    <file>sut-gallery.ui</file>
    <file>sut-group-summary.ui</file>
    <file>sut-heatmap-board.ui</file>
    <file>sut-heatmap-panel.ui</file>
    <file>sut-inspect-view.ui</file>
    <file>sut-outline-view.ui</file>
    <file>sut-axes-bar.ui</file>
    <file>sut-health-list.ui</file>
    <file>sut-moved-rows.ui</file>
    <file>sut-ranking.ui</file>
    <file>sut-stats-strip.ui</file>

    <!-- Vocabulary -->
    <file>sut-draft-bar.ui</file>
    <file>sut-piece-filters.ui</file>
    <file>sut-piece-list.ui</file>
    <file>sut-selection-bar.ui</file>
    <file>sut-sentence.ui</file>
    <file>sut-tensor-menu.ui</file>
    <file>sut-trim-panel.ui</file>
    <file>sut-vocabulary-view.ui</file>

    <!-- Keys -->
    <file>sut-key-list.ui</file>
    <file>sut-key-row.ui</file>
    <file>sut-keys-view.ui</file>
    <file>sut-rule-dialog.ui</file>
  </gresource>
  <gresource prefix="@APP_PATH@/icons/scalable/actions">
    <file alias="suture-compare-symbolic.svg">icons/suture-compare-symbolic.svg</file>
    <file alias="suture-inspect-symbolic.svg">icons/suture-inspect-symbolic.svg</file>
    <file alias="suture-keys-symbolic.svg">icons/suture-keys-symbolic.svg</file>
    <file alias="suture-swap-symbolic.svg">icons/suture-swap-symbolic.svg</file>
    <file alias="suture-unsure-symbolic.svg">icons/suture-unsure-symbolic.svg</file>
    <file alias="suture-vocabulary-symbolic.svg">icons/suture-vocabulary-symbolic.svg</file>
  </gresource>
  <!-- So that it shows before it is installed. -->
  <gresource prefix="@APP_PATH@/icons/scalable/apps">
    <file alias="@APP_ID@.svg">../data/icons/suture.svg</file>
  </gresource>
</gresources>
