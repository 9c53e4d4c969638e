subdir('core')
if get_option('gui')
  subdir('app')
endif
