"""Files to take away: a selection of posts, and the report."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse, HTMLResponse
from starlette.background import BackgroundTask

from clamor.app.posts import Selection, selected
from clamor.app.scope import Scoped, ScopedRoute
from clamor.monitor import report
from clamor.posts import ANSWER, POST
from clamor.write import write_table

router = APIRouter(route_class=ScopedRoute)


@router.get("/export")
def export(
    scope: Scoped, selection: Annotated[Selection, Depends()], format: Literal["csv", "xlsx", "parquet"] = "csv"
) -> FileResponse:
    """Every post of a selection with its answers. No cell of a CSV file or a workbook is a formula."""
    posts = selected(scope, selection).select(*POST, *ANSWER).cast(ANSWER)
    folder = TemporaryDirectory(prefix="clamor-")
    write_table(posts, path := Path(folder.name, f"posts.{format}"))
    return FileResponse(path, filename=f"clamor-{path.name}", background=BackgroundTask(folder.cleanup))


@router.get("/report")
def download_report(scope: Scoped) -> HTMLResponse:
    since = None if scope.period == "all" else scope.picture.posts["created_at"][0]
    page = report(scope.desk.workspace, since=since, language=scope.locale.language).report()
    return HTMLResponse(page, headers={"Content-Disposition": 'attachment; filename="clamor-report.html"'})
