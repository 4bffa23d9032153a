//! Amounts of memory, disk and time, as people write them.

/// Each is 1,024 times the last, as in Slurm and `ls`.
const PREFIXES: [char; 4] = ['K', 'M', 'G', 'T'];

/// Such as `4G`, `1.5 GB` or `512MiB`.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let upper = text.trim().to_uppercase();
    let bare = upper.strip_suffix("IB").or(upper.strip_suffix('B')).unwrap_or(&upper);
    let amount = PREFIXES.iter().zip(1..).find_map(|(&prefix, power)| {
        Some(bare.strip_suffix(prefix)?.trim().parse::<f64>().ok()? * 1024_f64.powi(power))
    });
    let amount = amount.filter(|amount| amount.is_finite() && *amount >= 1.0);
    amount
        .map(|amount| amount as u64)
        .ok_or("give an amount with its unit, such as `4G` or `500M`".into())
}

pub fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog2() as usize / 10).clamp(1, PREFIXES.len());
    let amount = count as f64 / 1024_f64.powi(power as i32);
    let digits = usize::from(power > 1 && amount < 10.0);
    format!("{amount:.digits$} {}iB", PREFIXES[power - 1])
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("{:.0} s", seconds.max(1.0)),
        ..6000.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_needs_its_unit() {
        assert_eq!(["4G", "4096m", "4 GiB", "4gb"].map(parse_bytes), [const { Ok(4 << 30) }; 4]);
        assert_eq!(parse_bytes("1.5G").map(bytes).unwrap(), "1.5 GiB");
        assert!(
            ["4", "G", "-1G", "0G", "infG", "4X", ""].iter().all(|it| parse_bytes(it).is_err())
        );
    }
}
