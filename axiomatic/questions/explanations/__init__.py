"""Why a verdict is what it is. Nothing here can change one."""
