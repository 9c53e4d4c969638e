subdir('core')
