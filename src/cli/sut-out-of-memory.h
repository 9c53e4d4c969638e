/* GLib aborts when memory runs out. A job under a memory cap gets a message and the usual status instead. */
#pragma once

/* Call once, after the text domain is set. */
void sut_out_of_memory_init (void);
