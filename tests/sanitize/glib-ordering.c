/* GLib's locks and reference counts are futexes and atomics in code that ThreadSanitizer has not compiled, so
 * it would take all that they guard for a race. In such a build the linker sends Suture's calls through here
 * (meson.build lists them), and each says what order it creates. Nothing is suppressed. */
#include <glib.h>

void __tsan_acquire (void *address);
void __tsan_release (void *address);

#define WRAP(type, name, ...)                                                                                \
  type __real_##name (__VA_ARGS__);                                                                          \
  type __wrap_##name (__VA_ARGS__);                                                                          \
  type __wrap_##name (__VA_ARGS__)

WRAP (void, g_mutex_lock, GMutex *mutex)
{
  __real_g_mutex_lock (mutex);
  __tsan_acquire (mutex);
}

WRAP (gboolean, g_mutex_trylock, GMutex *mutex)
{
  if (!__real_g_mutex_trylock (mutex))
    return FALSE;
  __tsan_acquire (mutex);
  return TRUE;
}

WRAP (void, g_mutex_unlock, GMutex *mutex)
{
  __tsan_release (mutex);
  __real_g_mutex_unlock (mutex);
}

WRAP (void, g_cond_wait, GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  __real_g_cond_wait (cond, mutex);
  __tsan_acquire (mutex);
}

WRAP (gboolean, g_cond_wait_until, GCond *cond, GMutex *mutex, gint64 end)
{
  gboolean signalled;

  __tsan_release (mutex);
  signalled = __real_g_cond_wait_until (cond, mutex, end);
  __tsan_acquire (mutex);
  return signalled;
}

WRAP (gboolean, g_once_init_enter, void *location)
{
  gboolean is_first = __real_g_once_init_enter (location);

  __tsan_acquire (location);
  return is_first;
}

WRAP (void, g_once_init_leave, void *location, gsize value)
{
  __tsan_release (location);
  __real_g_once_init_leave (location, value);
}

static _Thread_local GDestroyNotify clear_box;

/* Only whoever drops the last reference is ordered after the others. */
static void
acquire_and_clear (gpointer box)
{
  __tsan_acquire (box);
  if (clear_box)
    clear_box (box);
}

WRAP (void, g_atomic_rc_box_release_full, gpointer box, GDestroyNotify clear)
{
  __tsan_release (box);
  clear_box = clear;
  __real_g_atomic_rc_box_release_full (box, acquire_and_clear);
}

WRAP (void, g_atomic_rc_box_release, gpointer box) { __wrap_g_atomic_rc_box_release_full (box, NULL); }

/* It does not say when it frees, so each caller is ordered after the earlier ones. */
WRAP (void, g_bytes_unref, GBytes *bytes)
{
  if (bytes == NULL)
    return;
  __tsan_release (bytes);
  __tsan_acquire (bytes);
  __real_g_bytes_unref (bytes);
}
