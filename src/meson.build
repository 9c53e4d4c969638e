subdir('core')
subdir('cli')
if get_option('gui')
  subdir('app')
endif
