"""Where GEO keeps a series, its platform's annotation and NCBI's counts."""

import re
from pathlib import Path

from emtscope.core.errors import InputError, NotOnServerError, RefusedError, WebPageError
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.io.download import cached, download, fetch
from emtscope.io.expression.series_matrix import geo_folder, read_series_matrix
from emtscope.io.expression.table.delimited import read_delimited
from emtscope.io.platform import platform_genes
from emtscope.tables.source import Text, decode, read_bytes

SERIES = re.compile(r"(GSE\d{1,9})(?:-(GPL\d{1,9}))?", re.IGNORECASE)
PLATFORM = re.compile(r"GPL\d{1,9}", re.IGNORECASE)
_IN_ITS_PLACE = "give that file in place of the accession"
_MAY_PASS = "NCBI sometimes reports existing files as missing, so a later try may succeed."


def fetch_series(series: str, platform: str | None) -> Path:
    """Give the series matrix; a series on several platforms has one for each, and ``platform`` chooses."""
    folder = f"{geo_folder(series)}matrix/"
    names = [f"{stem}_series_matrix.txt.gz" for stem in ([f"{series}-{platform}", series] if platform else [series])]
    name = next((name for name in names if cached(name)), None)
    try:
        if name is None:
            by_hand = f"take {names[0]} (or the matrix of your platform) from that folder, and {_IN_ITS_PLACE}"
            offered = download(
                folder, f"the list of {series}'s files", lambda path: _listed(series, path), by_hand=by_hand
            )
            name = next(
                (name for name in names if name in offered), offered[0] if len(offered) == 1 and not platform else None
            )
            if name is None:
                platforms = [found[0] for found in map(PLATFORM.search, offered) if found]
                raise InputError(
                    f"{series} was measured on {listing(platforms, 12)}, whose values cannot be mixed. Choose one, as "
                    f"in {series}-{platforms[0]}."
                )
        return fetch(folder + name, name, lambda path: read_series_matrix(_text(path)), by_hand=_IN_ITS_PLACE)
    except NotOnServerError:
        raise InputError(
            f"GEO has no series matrix for {series}: it is absent or still private. Check the accession. {_MAY_PASS}"
        ) from None


def fetch_counts(series: str) -> Path:
    """Give the counts that NCBI computed for an RNA-seq series."""
    name = f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    url = f"https://www.ncbi.nlm.nih.gov/geo/download/?type=rnaseq_counts&acc={series}&format=file&file={name}"
    by_hand = (
        f"give it as the expression data, with the series matrix as {option('clinical')}. Only some human series have "
        f"such counts; the authors' own files are at {geo_folder(series)}suppl/"
    )
    try:
        return fetch(url, name, lambda path: read_delimited(_text(path)), by_hand=by_hand)
    except NotOnServerError:
        raise InputError(
            f"{series} has no values in its series matrix, and NCBI has no counts for it. Download the authors' table "
            f"from {geo_folder(series)}suppl/ and give it with the series matrix as {option('clinical')}. {_MAY_PASS}"
        ) from None


def fetch_platform(platform: str) -> Path:
    """Give the curated annotation, or the submitted table where that is absent, refused or of no use."""
    curated = f"{geo_folder(platform)}annot/{platform}.annot.gz", f"{platform}.annot.gz"
    submitted = (
        f"https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc={platform}&form=text&view=full",
        f"{platform}.txt",
    )
    by_hand = f"give it with {option('platform')}"
    failures: list[InputError | RefusedError] = []
    for url, name in sorted([curated, submitted], key=lambda source: not cached(source[1])):
        try:
            return fetch(url, name, lambda path: platform_genes(_text(path)), by_hand=by_hand)
        except (InputError, RefusedError) as error:
            failures.append(error)
        except NotOnServerError:
            continue
    if failures:
        raise failures[-1]
    raise InputError(
        f"GEO has no annotation for {platform}. Give a table of probes and genes with {option('platform')}. {_MAY_PASS}"
    )


def _text(path: Path) -> Text:
    """Call the file by its name alone, since one that fails its check is not kept."""
    return decode(path.name, read_bytes(path))


def _listed(series: str, path: Path) -> list[str]:
    names = re.findall(rf"{series}(?:-GPL\d+)?_series_matrix\.txt\.gz", read_bytes(path).decode(errors="replace"))
    if not names:
        raise WebPageError("The page lists no series matrix.")
    return sorted(set(names))
