#include "core/io/sut-sandbox.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Returns: (nullable): the NAME of `doc/ID/NAME`, and all that follows it. */
static const char *
find_lent_name (const char *path)
{
  g_autofree char *runtime = g_build_filename (g_get_user_runtime_dir (), "doc/", NULL);
  g_autofree char *standard = g_strdup_printf ("/run/user/%u/doc/", (guint) getuid ());
  const char *portals[] = { runtime, standard, "/run/flatpak/doc/" };

  for (gsize i = 0; i < G_N_ELEMENTS (portals); i++)
    {
      const char *slash =
          g_str_has_prefix (path, portals[i]) ? strchr (path + strlen (portals[i]), '/') : NULL;

      if (slash && slash[1])
        return slash + 1;
    }
  return NULL;
}

gboolean
sut_sandbox_is_lent (const char *path)
{
  return find_lent_name (path) != NULL;
}

gboolean
sut_sandbox_is_lent_alone (const char *path)
{
  const char *name = find_lent_name (path);

  return name && !strchr (name, '/');
}

/* The sandbox's root lies in memory, and all that outlasts it is mounted there. */
gboolean
sut_sandbox_is_volatile (const char *folder)
{
  struct stat status, root;
  struct statfs system;

  return g_getenv ("FLATPAK_ID") && stat (folder, &status) == 0 && stat ("/", &root) == 0
         && status.st_dev == root.st_dev && statfs ("/", &system) == 0 && system.f_type == TMPFS_MAGIC;
}
