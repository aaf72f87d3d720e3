"""The signs that one term is another's missing parent. Each is a file, listed in ``registry``."""
