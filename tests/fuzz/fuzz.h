/* The fuzz targets, and what they share. libfuzzer.c feeds them mutations; replay.c feeds them findings. */
#pragma once

#include "core/model/sut-model.h"
#include "core/tokenizers/sut-tokenizer.h"

/* One of the files that an input stands for. It owns both fields. */
typedef struct
{
  char *name; /* relative, and inside the folder */
  GBytes *bytes;
} FuzzPart;

/* An input is one file or several: FUZZ_SEPARATOR, a name and a newline start each. Bytes before the first
 * separator are a file that the target names. */
#define FUZZ_SEPARATOR "\n@@@ "

typedef struct
{
  FuzzPart *parts;
  guint n_parts; /* at least 1 */
  guint choice;  /* follows from the input: picks one where trying all would be slow */
} FuzzInput;

typedef struct
{
  const char *name;
  const char *file_name; /* of the part that has none */
  void (*run) (FuzzInput *input);
} FuzzTarget;

/* Ended by one without a name. */
extern const FuzzTarget fuzz_targets[];

/* Makes the working folder, which is removed at exit, and makes GLib's warnings fatal. */
void fuzz_init (void);
void fuzz_run (const FuzzTarget *target, const guint8 *data, gsize size);

/* Returns: (transfer none) (nullable) */
GBytes *fuzz_input_find (const FuzzInput *self, const char *name);
/* Returns: (transfer full): @name in the folder of this run's files. */
char *fuzz_path (const char *name);
/* Returns: (transfer full): a place to save to, outside that folder. */
char *fuzz_output_path (void);
/* Writes every part. Returns: (transfer full): the path of the first. */
char *fuzz_input_write (const FuzzInput *self);
/* Takes over @bytes. */
void fuzz_part_replace (FuzzPart *self, GByteArray *bytes);

/* Reads a bounded share of the values. */
void fuzz_read_tensor (SutTensor *tensor);
/* Opens @path and reads from it. If it is small, edits it, saves it and opens the result. */
void fuzz_model (const char *path, guint choice);
gboolean fuzz_model_is_small (SutModel *model);
void fuzz_read_checkpoint (SutCheckpoint *checkpoint);
/* Encodes @text (nullable) and some fixed ones, and rewrites the file. */
void fuzz_use_tokenizer (SutTokenizer *tokenizer, GBytes *text, guint choice);

void fuzz_charsmap (FuzzInput *input);
void fuzz_gguf (FuzzInput *input);
void fuzz_gin (FuzzInput *input);
void fuzz_json (FuzzInput *input);
void fuzz_msgpack (FuzzInput *input);
void fuzz_npy (FuzzInput *input);
void fuzz_ocdbt (FuzzInput *input);
void fuzz_pickle (FuzzInput *input);
void fuzz_recipe (FuzzInput *input);
void fuzz_safetensors (FuzzInput *input);
void fuzz_tokenizer (FuzzInput *input);
void fuzz_zarr (FuzzInput *input);
void fuzz_zip (FuzzInput *input);
