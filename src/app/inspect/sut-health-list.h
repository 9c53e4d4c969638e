/* A model's health. The check reads every value, so it waits to be asked; from then on it follows the steps
 * for as long as the same model is open, while the list is mapped. A finding's buttons activate
 * `inspect.reveal`, with a key and an index, and `win.add-step`. */

#pragma once

#include "core/model/sut-model.h"

#include <adwaita.h>

#define SUT_TYPE_HEALTH_LIST (sut_health_list_get_type ())
G_DECLARE_FINAL_TYPE (SutHealthList, sut_health_list, SUT, HEALTH_LIST, AdwBin)

void sut_health_list_set_model (SutHealthList *self, SutModel *model);
