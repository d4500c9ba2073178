"""Tables as files, each written whole or not at all."""

from clamor.write.replab import write_replab_runs
from clamor.write.tables import write_table
from clamor.write.workbook import write_workbook

__all__ = ["write_replab_runs", "write_table", "write_workbook"]
