//! Figures and tables for people, whether in a terminal, a page or a picture.

/// Rows of text under a header. The first column names the row, and the others hold figures.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// One cell for each column.
    pub header: Vec<String>,
    /// Each as long as the header, and free of control characters.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub(super) fn new(header: impl IntoIterator<Item: ToString>) -> Self {
        Self { header: header.into_iter().map(|cell| cell.to_string()).collect(), rows: Vec::new() }
    }

    pub(super) fn add(&mut self, name: impl ToString, cells: impl IntoIterator<Item = String>) {
        self.rows.push([name.to_string()].into_iter().chain(cells).collect());
    }
}

/// About three significant digits, or a dash for what has no value.
pub(super) fn figure(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 | 99.95.. => 0,
        9.995.. => 1,
        0.0995.. => 2,
        size if size.is_nan() => return "-".into(),
        _ => 3,
    };
    format!("{value:.decimals$}")
}

/// As in "12.3 M".
pub(super) fn amount(value: f64) -> String {
    scaled(value, 1e3, ["", " k", " M", " G", " T"])
}

/// As in "12,345".
pub(super) fn count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

pub(super) fn bytes(bytes: usize) -> String {
    scaled(bytes as f64, 1024.0, [" B", " KiB", " MiB", " GiB", " TiB"])
}

pub(super) fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-4 => figure(seconds * 1e6) + " µs",
        ..1.0 => figure(seconds * 1e3) + " ms",
        _ => figure(seconds) + " s",
    }
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn scaled(value: f64, step: f64, units: [&str; 5]) -> String {
    match (value.log(step) as usize).min(units.len() - 1) {
        _ if value.is_nan() => figure(value),
        0 if value.fract() == 0.0 => format!("{value}{}", units[0]),
        power => figure(value / step.powi(power as i32)) + units[power],
    }
}

/// A name from a scene, fit for a cell: shortened, and with its control characters replaced.
pub(super) fn name(name: &str) -> String {
    const LONGEST: usize = 60;
    let mut characters = name.chars();
    let start: String = characters.by_ref().take(LONGEST).collect();
    format!(
        "{}{}",
        start.replace(char::is_control, "\u{fffd}"),
        characters.next().map_or("", |_| "…")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_at_any_size() {
        let figures = [0.0, 0.0123, 1.234, 9.999, 123.4, f64::NAN].map(figure);
        assert_eq!(figures, ["0", "0.012", "1.23", "10.0", "123", "-"]);
        assert_eq!([0.0, 12.0, 1234.0, 5.6e9].map(amount), ["0", "12", "1.23 k", "5.60 G"]);
        assert_eq!([999, 1_002_030].map(count), ["999", "1,002,030"]);
        assert_eq!([144, 9216].map(bytes), ["144 B", "9.00 KiB"]);
    }
}
