"""Real games from a sheet as people save it, and from several tables."""

import io
import zipfile

import openpyxl
import pandas as pd
import pytest

import oldmaid_sim as om

GAME = om.OldMaid(players=3)
NAMES = ["Al", "Zoë", "Cy"]
TABLES = [NAMES, ["Di", "Ed", "Flo"]]
# With the deal passing left, the losers sit 1, 1, 0 and 2 places from the dealer.
CLEAN = "day,loser,length\nMon,Zoë,21\nMon,Cy,30\nTue,Cy,18\nTue,Cy,25\n"


def counts(result):
    return result.loss_by_seat()["count"].tolist()


@pytest.fixture
def read(tmp_path):
    def read(content, suffix=".csv", game=GAME, **options):
        path = tmp_path / f"games{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return om.observed(game, path, **{"names": NAMES, "dealers": "left"} | options)

    return read


def workbook(engine="openpyxl", **sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine=engine) as writer:
        for name, rows in sheets.items():
            table = pd.DataFrame([dict(enumerate(row)) for row in rows]).sort_index(axis=1)
            table.to_excel(writer, sheet_name=name, header=False, index=False)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        "Old Maid, class 4b\n\n" + CLEAN.replace(",", ";"),
        '"Old Maid; class 4b"\n' + CLEAN.upper().replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("Mon,", '"Mon,\nearly",'),
        "Class 4b\n" + CLEAN.replace("30\n", "30\nClass 4b\nDay,Loser,Length\n"),
        CLEAN + "Total,,94000000000\n",
    ],
)
def test_a_csv_file_gives_the_counts_of_a_clean_one(read, content):
    seen = read(content)
    assert counts(seen) == [1, 2, 1]
    assert seen.length()["mean"] == 23.5


@pytest.mark.parametrize(("engine", "suffix"), [("openpyxl", ".XLSX"), ("odf", ".ods")])
def test_a_workbook_with_numbers_as_labels(read, engine, suffix):
    rows = [[], [None, "Class 4b"], [None, "Game", "Loser"], [None, 1, 2.0], [], [None, 2, "3"]]
    content = workbook(engine, Notes=[["Rainy"]], Games=[*rows, [None, 3, 3], [None, 4, 3]])
    assert counts(read(content, suffix, names=[1, 2, 3])) == [1, 2, 1]
    with pytest.raises(ValueError, match=r"row 6 of worksheet 'Games'.* is 3, which is not among"):
        read(content, suffix, names=[0, 1, 2])


def test_an_xls_file(request):
    path = request.config.rootpath / "tests/data/games.xls"
    assert counts(om.observed(GAME, path, names=NAMES, dealers="left")) == [1, 2, 1]


def test_a_row_without_a_loser_moves_the_deal_and_an_empty_row_does_not(read):
    assert counts(read("day,loser\nMon,Al\nMon,\n,\nMon,?\nMon,Al\n")) == [2, 0, 0]
    assert counts(read("\nloser\nAl\n?\nCy\n\n\n")) == [2, 0, 0]
    assert counts(read("loser\nAl\n\nCy\n", dealers="same")) == [1, 0, 1]


def test_names_that_pandas_reads_as_missing(read):
    text, options = "day,loser\n1,NA\n2,None\n3,1\n", {"names": ["Na", "None", 1]}
    assert counts(read(text, **options)) == [3, 0, 0]
    rows = [line.split(",") for line in text.split()]
    assert counts(read(workbook(Games=rows), ".xlsx", **options)) == [3, 0, 0]
    with pytest.raises(ValueError, match=r"row 2 of the table.*keep_default_na=False"):
        om.observed(GAME, pd.read_csv(io.StringIO(text)), dealers="left", **options)


def test_a_dataframe_and_other_headings():
    table = pd.DataFrame({"Geber": ["Cy", "Al", None], "Verlierer ": ["Al", "Cy", None]})
    columns = {"loser": "verlierer", "dealer": "Geber"}
    assert counts(om.observed(GAME, table, names=NAMES, columns=columns)) == [0, 1, 1]
    table = pd.read_csv(io.StringIO(CLEAN))
    with pytest.raises(ValueError, match="dropped or sorted"):
        om.observed(GAME, table.sort_values("loser"), names=NAMES, dealers="left")
    with pytest.raises(ValueError, match="once, not 2 times"):
        om.observed(GAME, pd.read_csv(io.StringIO("loser,loser\nAl,Cy\n")), names=NAMES)


def test_rules_that_name_a_winner_read_that_column(read):
    seen = read("loser,winner\nAl,Cy\n", game=om.MyShipSails(4), names=[*NAMES, "Di"])
    assert seen.win_by_seat()["count"].tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("dealers", ["same", "left", "loser"])
def test_each_table_has_its_own_turn_of_the_deal(read, tmp_path, dealers):
    losers = ["Zoë", "Ed", "Flo", "Cy", "Di"]
    apart = [
        counts(om.observed(GAME, [n for n in losers if n in names], names=names, dealers=dealers))
        for names in TABLES
    ]
    seen = om.observed(GAME, losers, names=TABLES, dealers=dealers)
    assert counts(seen) == [a + b for a, b in zip(*apart, strict=True)]
    assert counts(read("\n".join(["loser", *losers]), names=TABLES, dealers=dealers)) == counts(
        seen
    )
    seen.save(tmp_path / "seen.json")
    assert str(om.load(tmp_path / "seen.json")) == str(seen)
    assert "Zoë" not in str(seen)


def test_tables_take_totals_and_a_dealer_places_an_unrecorded_game(read):
    totals = {"Al": 2, "Di": 3, "Flo": 1}
    assert counts(om.observed(GAME, totals, names=TABLES, dealers="same")) == [5, 0, 1]
    text = "dealer,loser\n,Al\nDi,?\n,Ed\n,Cy\n"
    assert counts(read(text, names=TABLES)) == [2, 1, 0]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('Title\n\nday,loser\n"a\nb",Al\n\nc,Zoe\n', {}, "row 6 of .*did you mean 'Zoë'"),
        ("loser\nAl\n\nCy\n", {}, "row 3 of .* is blank, so the next dealer"),
        (CLEAN.replace("30\n", "30\nTotal:,,51\n"), {}, "row 4 of .* is blank, so the next dealer"),
        (CLEAN.replace("length\n", "length\n,,(draws)\n"), {}, "row 2 of .* is blank, so the next"),
        (CLEAN.replace("30", "n/a"), {}, "row 3 of .* whole number or blank, not 'n/a'"),
        ("loser\nAl, Cy\n", {}, "is 'Al, Cy'"),
        ("loser\n1\n2\n", {}, "is 1, which is not among the names"),
        ("loser\n1\n2\n", {"names": None}, "a sheet needs names"),
        (CLEAN, {"dealers": None}, "names needs dealers"),
        (CLEAN, {"lengths": [1, 2, 3, 4]}, "come from its own columns"),
        (CLEAN, {"columns": {"length": "Draws"}}, "'Draws' once, not 0"),
        (CLEAN, {"columns": {"looser": "Who"}}, "did you mean 'loser'"),
        (CLEAN, {"columns": {"dealer": "loser"}}, "one heading to two columns"),
        (CLEAN, {"names": [NAMES, ["Di", "al", "Flo"]]}, "'al' twice, at two tables"),
        (CLEAN + "loser,day\nAl,Wed\n", {}, "row 6 of .* other headings than row 1"),
        (CLEAN + 'Wed,Al,"20\nWed,Al,20\n', {}, "row 6 of .* check its quotes"),
        ("Losers\nAl\n", {}, "no heading 'loser'.*did you mean 'losers'"),
        ("winner\nAl\n", {}, "these rules name a loser"),
        ("loser,count\nAl,5\nCy,9\n", {}, "may be totals"),
        ("", {}, "no heading 'loser'"),
        ("loser\n", {}, "the sheet must hold from 1"),
        ("loser\nAl\n?\nDi\n", {"names": TABLES}, "row 3 of .* at which table"),
        ("dealer,loser\nAl,Di\n", {"names": TABLES}, "'Al', who is not at the same table as 'Di'"),
        ("dealer,loser\nAl,Cy\nCy,Al\n", {}, "row 3 of .* dealt by 'Cy', but by 'Zoë'"),
        ("dealer,loser\nAl,Cy\n,Al\n", {"dealers": None}, r"row 3 of .*'dealer'\) is blank"),
        ("loser\nЮлия\n".encode("cp1251"), {"names": ["Юлия", "Al", "Cy"]}, "Western European"),
        (CLEAN, {"suffix": ".xlsx"}, "can't be read as a workbook"),
    ],
)
def test_what_is_refused(read, content, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read(content, **options)


def test_two_worksheets_with_the_headings_are_named(read):
    rows = [["loser"], ["Al"]]
    with pytest.raises(ValueError, match=r"worksheet 'Mon' .* and worksheet 'Tue' "):
        read(workbook(Mon=rows, Tue=rows), ".xlsx")


def test_the_limits_on_size(read):
    with pytest.raises(ValueError, match="5,000,000 bytes"):
        read("loser\n" + "Al\n" * 2 * 10**6)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(51 * 10**6))
    with pytest.raises(ValueError, match="bytes when unpacked"):
        read(packed.getvalue(), ".xlsx")
    book, far = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "loser", "stray"
    book.save(far)
    with pytest.raises(ValueError, match="2,000,000 cells"):
        read(far.getvalue(), ".xlsx")


def test_an_ods_file_may_repeat_empty_cells_but_not_a_million_full_ones(read):
    def with_rows(attributes):
        rows = (
            '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
            f'table:number-columns-repeated="3" {attributes}/></table:table-row></table:table>'
        )
        file, plain = io.BytesIO(), workbook("odf", Games=[["loser"], ["Cy"]])
        with zipfile.ZipFile(io.BytesIO(plain)) as old, zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"</table:table>", rows.encode()))
        return file.getvalue()

    assert counts(read(with_rows(""), ".ods")) == [0, 0, 1]
    with pytest.raises(ValueError, match="2,000,000 cells"):
        read(with_rows('office:value-type="float" office:value="1"'), ".ods")
