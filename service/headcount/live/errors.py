"""Why a request about cameras or areas is refused."""

from headcount_models.errors import HeadcountError


class UnknownError(HeadcountError):
    pass


class ConflictError(HeadcountError):
    pass
