import sys

from notifyhub.moved import MovedModules

sys.meta_path.insert(0, MovedModules())
