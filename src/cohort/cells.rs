//! What the text of a cell means.

use unicode_normalization::UnicodeNormalization;

/// What spreadsheets, R and pandas write where there is no value.
const MISSING: [&str; 8] = ["", "na", "n/a", "nan", "null", "#n/a", "<na>", "."];

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(cell))
}

/// Stands for a formula that was saved without its value.
pub(super) const UNCALCULATED: &str = "#UNCALCULATED!";
/// Stands for a value that has no text, such as a list.
pub(super) const UNREAD: &str = "#UNREAD!";

/// Whether it is what a spreadsheet shows for a formula that failed, such as `#DIV/0!`.
pub(super) fn is_error(cell: &str) -> bool {
    cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains([' ', '.'])
}

/// A cell as a class or a level, spelled so that `A` equals `a`, and `1.0` equals `1`.
pub fn label(cell: &str) -> String {
    let whole = cell.trim_end_matches('0').strip_suffix(['.', ',']);
    key(whole.filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(cell))
}

/// Text as it is compared, without regard to letter case, the kind and number of spaces, or whether
/// an accent is a character of its own, as on macOS.
pub fn key(text: &str) -> String {
    let key = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    if key.is_ascii() { key } else { key.nfc().collect() }
}

/// An id without what spreadsheets change in one: `007` is `7`, and `P1` is `p1`.
pub(super) fn loosely(id: &str) -> String {
    label(id).trim_start_matches('0').to_owned()
}

/// Without the spaces, and the quotes that a space before them hid from the CSV reader.
#[inline]
pub(super) fn trimmed(cell: &str) -> &str {
    let bytes = cell.as_bytes();
    if bytes.first().is_some_and(u8::is_ascii_graphic) && bytes[bytes.len() - 1].is_ascii_graphic()
    {
        return cell;
    }
    let bare = cell
        .trim_matches(|mark: char| mark.is_whitespace() || matches!(mark, '\u{200b}' | '\u{feff}'));
    let unquoted = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(bare)
}

/// The mark before the fraction of a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq)]
pub(super) enum NotNumbers {
    Text,
    /// With the rows at fault.
    Ambiguous(Vec<usize>),
}

/// A cell such as `1,234` is read as other cells show, and is never guessed at. It is 1234 only
/// beside one such as `1,234.5`: a stray `2.5` must not multiply a column by a thousand.
pub(super) fn numbers<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    sheet_has_decimal_commas: impl Fn() -> bool,
) -> Result<Vec<f64>, NotNumbers> {
    let own_mark = cells.clone().find_map(only_mark);
    let grouped =
        std::cell::LazyCell::new(|| cells.clone().any(|cell| cell.matches(['.', ',']).count() > 1));
    let number = |cell: &str| {
        if let (Some(Mark::Point), Ok(number)) = (own_mark, cell.parse()) {
            return Some(number);
        }
        let (point, comma) = (cell.contains('.') && !is_missing(cell), cell.contains(','));
        let mark = match own_mark {
            Some(Mark::Point) if comma && !*grouped => None,
            Some(Mark::Comma) if point && !*grouped => None,
            None if comma => sheet_has_decimal_commas().then_some(Mark::Comma),
            None if point && sheet_has_decimal_commas() => None,
            mark => mark.or(Some(Mark::Point)),
        };
        read(cell, mark?)
    };
    let (mut numbers, mut ambiguous) = (Vec::with_capacity(cells.size_hint().0), Vec::new());
    for (row, cell) in cells.clone().enumerate() {
        match number(cell) {
            Some(number) => numbers.push(number),
            None if is_text(cell) => return Err(NotNumbers::Text),
            None => ambiguous.push(row),
        }
    }
    if ambiguous.is_empty() { Ok(numbers) } else { Err(NotNumbers::Ambiguous(ambiguous)) }
}

/// Whether it is no number, with either mark.
pub(super) fn is_text(cell: &str) -> bool {
    read(cell, Mark::Point).or_else(|| read(cell, Mark::Comma)).is_none()
}

/// A number without thousands separators, or a blank, along with the mark that it has.
pub(super) fn plain(cell: &str) -> Option<(f64, Option<Mark>)> {
    match cell.parse() {
        Ok(number) => Some((number, cell.contains('.').then_some(Mark::Point))),
        Err(_) if is_missing(cell) => Some((f64::NAN, None)),
        Err(_) => Some((with_comma(cell)?, Some(Mark::Comma))),
    }
}

fn with_comma(cell: &str) -> Option<f64> {
    let (whole, fraction) = cell.split_once(',')?;
    [whole, ".", fraction].concat().parse().ok()
}

/// The mark of a cell that is a number with one of them only.
pub(super) fn only_mark(cell: &str) -> Option<Mark> {
    // Most text is passed over here. No number with a mark has any other letter.
    let is_word = || cell.bytes().any(|byte| byte.is_ascii_alphabetic() && byte | 0x20 != b'e');
    if !cell.contains(['.', ',']) || is_word() {
        return None;
    }
    match (read(cell, Mark::Point), read(cell, Mark::Comma)) {
        (Some(_), None) => Some(Mark::Point),
        (None, Some(_)) => Some(Mark::Comma),
        _ => None,
    }
}

/// A value as typed in a study.
pub(super) fn number(text: &str) -> Option<f64> {
    read(text, Mark::Point)
}

fn read(cell: &str, mark: Mark) -> Option<f64> {
    if let (Mark::Point, Ok(number)) = (mark, cell.parse()) {
        return Some(number);
    }
    if mark == Mark::Comma
        && !cell.contains('.')
        && let Some(number) = with_comma(cell).or_else(|| cell.parse().ok())
    {
        return Some(number);
    }
    if is_missing(cell) {
        return Some(f64::NAN);
    }
    if let Some(truth) = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell)) {
        return Some(truth as f64);
    }
    let (decimal, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let cell = cell.replace('\u{2212}', "-");
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((&cell, ""));
    let groups: Vec<_> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let first = first.trim_start_matches(['-', '+']);
        let thousands =
            |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        if !(1..=3).contains(&first.len()) || first.starts_with('0') || !rest.iter().all(thousands)
        {
            return None;
        }
    }
    let point = if cell.contains(decimal) { "." } else { "" };
    format!("{}{point}{fraction}", groups.concat()).parse().ok()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn column(cells: &[&str], sheet: Option<Mark>) -> Result<Vec<f64>, NotNumbers> {
        numbers(cells.iter().copied(), || sheet == Some(Mark::Comma))
    }

    #[test]
    fn an_unclear_number_follows_its_column_or_is_refused() {
        assert_eq!(column(&["1,234", "2,000.5"], None), Ok(vec![1234.0, 2000.5]));
        assert_eq!(column(&["1,234", "2.5"], None), Err(NotNumbers::Ambiguous(vec![0])));
        assert_eq!(column(&["1.234", "2.000,5"], None), Ok(vec![1234.0, 2000.5]));
        assert_eq!(column(&["1.234", "2,5"], None), Err(NotNumbers::Ambiguous(vec![0])));
        assert_eq!(column(&["True", "FALSE"], None), Ok(vec![1.0, 0.0]));
        assert_eq!(column(&["1,234", "2,5"], None), Ok(vec![1.234, 2.5]));
        assert_eq!(column(&["1,234"], Some(Mark::Comma)), Ok(vec![1.234]));
        assert_eq!(column(&["1.234"], None), Ok(vec![1.234]));
        assert_eq!(column(&["7", "1,234"], None), Err(NotNumbers::Ambiguous(vec![1])));
        assert_eq!(column(&["1.234"], Some(Mark::Comma)), Err(NotNumbers::Ambiguous(vec![0])));
        assert_eq!(column(&["0.5", "0,5"], None), Err(NotNumbers::Ambiguous(vec![1])));
        assert_eq!(column(&["NA", "12 mm"], None), Err(NotNumbers::Text));
    }

    #[test]
    fn a_whole_label_loses_its_zeros() {
        assert_eq!(
            ["1.000000", "0,0", "10", "1.10", "A"].map(label),
            ["1", "0", "10", "1.10", "a"]
        );
    }

    #[test]
    fn text_that_looks_the_same_is_one_label() {
        assert_eq!(label("Lie\u{300}ge\n Nord"), label("liège nord"));
    }

    #[test]
    fn either_decimal_mark_gives_the_same_bits() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        for _ in 0..500 {
            let values =
                [0.5, (rng.random::<f64>() - 0.5) * 10_f64.powi(rng.random_range(-20..20))];
            for mark in [".", ","] {
                let cells = values.map(|value| format!("{value:?}").replace('.', mark));
                assert_eq!(column(&[&cells[0], &cells[1]], None), Ok(values.to_vec()));
            }
        }
    }
}
