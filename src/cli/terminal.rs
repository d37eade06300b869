//! Tables, warnings and a spinner.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use apexray::analysis::Table;
use comfy_table::{CellAlignment, presets};
use indicatif::{ProgressBar, ProgressFinish};

/// Names on the left, figures on the right, then a blank line. Nothing for a table with no rows.
pub fn print_table(table: &Table) -> io::Result<()> {
    if table.rows.is_empty() {
        return Ok(());
    }
    let mut text = comfy_table::Table::new();
    text.load_style(presets::NOTHING).set_header(&table.header);
    for row in &table.rows {
        text.add_row([format!("  {}", row[0])].iter().chain(&row[1..]));
    }
    text.column_iter_mut().skip(1).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
    writeln!(io::stdout(), "{}\n", text.trim_fmt())
}

/// Turns on standard error if that is a terminal, and clears itself when dropped.
pub fn spinner() -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(200));
    }
    spinner
}

pub fn warn(message: impl Display) {
    // With nowhere to say it, the work still goes on.
    let _ = writeln!(io::stderr(), "warning: {message:#}");
}
