/* A mapping as a Python function that needs only the library of the arrays that it is given. */
#pragma once

#include "core/model/sut-links.h"

/* Keys appear only inside string literals. Returns: (transfer full) */
char *sut_mapping_to_python (SutMapping *mapping);
