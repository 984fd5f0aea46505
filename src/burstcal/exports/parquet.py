"""The result's tables as Parquet files."""

from burstcal.exports.request import ExportRequest


def write(request: ExportRequest) -> str:
    with request.to_folder() as staged:
        for name, table in request.record.tables.items():
            with (staged / f"{name}.parquet").open("wb") as file:
                table.sink_parquet(file)
    return "Each table has the columns of the CSV file of the same name."
