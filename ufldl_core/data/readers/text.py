from ufldl_core.errors import DataError


def read(file, decimal):
    raise DataError(f"{file.name} is text, which cannot be read.")
