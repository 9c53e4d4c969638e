/* GTK 4.8 gives a button with a mnemonic an accessible name such as "_Save Save". */
#pragma once

/* From now on such a button is named by its plain label, in libadwaita's dialogs and toasts too. */
void sut_mnemonics_keep_out_of_names (void);
