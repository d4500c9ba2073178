"""What a request is about: a brand, a period and a language, on one consistent reading of the database."""

from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.routing import APIRoute

from clamor.app.desk import Desk
from clamor.language.catalogue import LANGUAGES, Language
from clamor.language.locale import Locale
from clamor.workspace.database import Database, one
from clamor.workspace.picture import Picture
from clamor.workspace.view import Period, Standing

LANGUAGE_COOKIE = "clamor-language"
Number = Annotated[int, Path(ge=0, lt=2**63)]
Page = Annotated[int, Query(alias="page", ge=1, le=10**6)]


class NoPostsError(Exception):
    """The workspace has no answered post yet."""


@dataclass
class Scope:
    """What is `asked` for goes into every link; what is not is left to the defaults."""

    desk: Desk
    locale: Locale
    asked_brand: str | None = None
    asked_period: Period | None = None
    reading: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def db(self) -> Database:
        return self.reading.enter_context(self.desk.workspace.reading())

    @cached_property
    def brands(self) -> list[str]:
        return self.desk.view.brands(self.db)

    @cached_property
    def brand(self) -> str:
        if not self.brands:
            raise NoPostsError
        if not self.asked_brand:
            return self.brands[0]
        for name in self.brands:
            if name.lower() == self.asked_brand.lower():
                return name
        raise HTTPException(404, self.locale.say("There are no posts about {brand}.", brand=self.asked_brand[:80]))

    @cached_property
    def zone(self) -> str:
        return self.desk.workspace.settings.timezone

    @cached_property
    def standing(self) -> Standing:
        return self.desk.view.standing(self.db, self.brand)

    @cached_property
    def period(self) -> Period:
        return self.standing.period(self.asked_period)

    @cached_property
    def picture(self) -> Picture:
        return self.standing.picture(self.db, self.period)

    @cached_property
    def whole(self) -> Picture:
        """The picture of all time."""
        return self.standing.picture(self.db, "all")

    def of_post(self, number: int) -> "Scope":
        brand = one(self.db, "SELECT brand FROM answers WHERE number = ?", number)
        if brand is None:
            raise self.missing()
        scope = replace(self, asked_brand=brand)
        scope.db = self.db
        return scope

    def missing(self) -> HTTPException:
        return HTTPException(404, self.locale.say("It is not in this workspace. It may have been removed."))

    def link(self, path: str, /, **values: object) -> str:
        values = {"brand": self.asked_brand, "period": self.asked_period, **values}
        query = urlencode({name: value for name, value in values.items() if value})
        return f"{path}?{query}" if query else path


def desk_of(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    if request.url.path != "/api/status" and "x-refresh" not in request.headers:  # those two need no user
        desk.in_use()
    return desk


def locale_of(request: Request) -> Locale:
    chosen = request.cookies.get(LANGUAGE_COOKIE)
    known: list[Language] = [language for language in LANGUAGES if language == chosen]
    return Locale(known[0] if known else request.app.state.desk.workspace.settings.language)


def _scope(
    request: Request,
    brand: Annotated[str | None, Query(description="By default, the workspace's first.")] = None,
    period: Annotated[Period | None, Query(description="Counted back from the brand's latest post.")] = None,
) -> Scope:
    return Scope(desk_of(request), locale_of(request), brand, period)


class ScopedRoute(APIRoute):
    """Ends a scope's reading on the thread that began it, as SQLite asks. A dependency's exit could run on another."""

    def __init__(self, path: str, endpoint: Callable[..., object], **options: Any) -> None:  # noqa: ANN401
        @wraps(endpoint)
        def within_reading(**values: Any) -> object:  # noqa: ANN401
            with values["scope"].reading if "scope" in values else nullcontext():
                return endpoint(**values)

        super().__init__(path, within_reading, **options)


Scoped = Annotated[Scope, Depends(_scope)]
AtDesk = Annotated[Desk, Depends(desk_of)]
