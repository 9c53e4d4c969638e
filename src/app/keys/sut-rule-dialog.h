/* Writes a `link` rule, and shows every key that it would touch while it is typed. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_RULE_DIALOG (sut_rule_dialog_get_type ())
G_DECLARE_FINAL_TYPE (SutRuleDialog, sut_rule_dialog, SUT, RULE_DIALOG, AdwWindow)

/* @state has links. @start: (nullable): the line that it begins with. */
void sut_rule_dialog_present (GtkWindow *parent, SutDocument *document, SutState *state, const char *start);
