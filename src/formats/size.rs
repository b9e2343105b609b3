//! Sizes in bytes, as in `512M`.

/// Units are powers of 1024, as in Slurm.
pub fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a size such as 512M or 8G";
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_lowercase();
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(&unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix).ok_or(EXPECTED)?;
    let number: f64 = number.trim().parse().map_err(|_| EXPECTED)?;
    let bytes = number * 1024f64.powi(power as i32);
    if bytes >= 1.0 { Ok(bytes as u64) } else { Err(EXPECTED) }
}
