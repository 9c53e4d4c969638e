# The core depends on this, so that every program of a ThreadSanitizer build goes through glib-ordering.c.
wrapping = []
foreach name : [
  'g_atomic_rc_box_release',
  'g_atomic_rc_box_release_full',
  'g_bytes_unref',
  'g_cond_wait',
  'g_cond_wait_until',
  'g_mutex_lock',
  'g_mutex_trylock',
  'g_mutex_unlock',
  'g_once_init_enter',
  'g_once_init_leave',
]
  wrapping += '-Wl,--wrap=' + name
endforeach

sanitizer_deps += declare_dependency(
  link_with: static_library('glib-ordering', 'glib-ordering.c', dependencies: dependency('glib-2.0')),
  link_args: wrapping,
)
