//! The texts that hold bytecode: `/Fh`'s C header and `/Fx`'s dump.

use ferrofx::Profile;

use crate::{Result, refusal};

const BYTES_IN_A_LINE: usize = 6;
const BYTES_IN_A_LINE_OF_DXC: usize = 12;

/// `g_main`, or before shader model 4 the likes of `g_ps20_main`.
pub fn default_name(profile: Option<Profile>, entry: &str) -> String {
    let model =
        profile.filter(|profile| profile.is_d3d9()).map(|Profile { stage, version, .. }| {
            format!("{}{}{}_", stage.prefix(), version.0, version.1)
        });
    format!("g_{}{entry}", model.unwrap_or_default()).replace(|letter| !is_in_name(letter), "_")
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// FXC's form, with the bytes in decimal.
pub fn header(name: &str, listing: &str, bytes: &[u8]) -> Result<String> {
    let row =
        |row: &[u8]| row.iter().map(|byte| format!("{byte:3}")).collect::<Vec<_>>().join(", ");
    let rows = bytes.chunks(BYTES_IN_A_LINE).map(row).collect::<Vec<_>>().join(", \n    ");
    Ok(format!("{}const BYTE {name}[] =\n{{\n    {rows}\n}};\n", preamble(name, listing)?))
}

/// DXC's form, with the bytes in hexadecimal.
pub fn dxc_header(name: &str, listing: &str, bytes: &[u8]) -> Result<String> {
    let row =
        |row: &[u8]| row.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", ");
    let rows = bytes.chunks(BYTES_IN_A_LINE_OF_DXC).map(row).collect::<Vec<_>>().join(",\n  ");
    Ok(format!("{}const unsigned char {name}[] = {{\n  {rows}\n}};\n", preamble(name, listing)?))
}

/// What comes before the array `name`.
fn preamble(name: &str, listing: &str) -> Result<String> {
    let is_name = |part: &str| {
        part.chars().all(is_in_name) && part.starts_with(|first: char| !first.is_numeric())
    };
    if !name.split("::").all(is_name) {
        return Err(refusal(format!("/Vn needs a name that C allows, not {name:?}")));
    }
    let listing: String = listing.lines().flat_map(|line| line.split('\r')).map(inert).collect();
    Ok(format!("#if 0\n{listing}#endif\n\n"))
}

/// A line that cannot end the `#if 0`, open a comment or string, or join the next line. The names
/// and strings in a listing are the shader author's.
fn inert(line: &str) -> String {
    let is_risky = !line.starts_with("//")
        && (line.contains(['#', '%', '?', '"', '\'']) || line.contains("/*"));
    let is_continued = line.trim_end().ends_with('\\') || line.trim_end().ends_with("??/");
    format!(
        "{}{line}{}\n",
        if is_risky { "// " } else { "" },
        if is_continued { " //" } else { "" }
    )
}

/// Comment lines of four little-endian words, each after its offset.
pub fn hex_dump(bytes: &[u8]) -> String {
    let word = |word: &[u8]| {
        format!(" {:08x}", word.iter().rev().fold(0, |sum, &byte| sum << 8 | u32::from(byte)))
    };
    let line = |(index, row): (usize, &[u8])| {
        format!("// {:04x}: {}\n", index * 16, row.chunks(4).map(word).collect::<String>())
    };
    bytes.chunks(16).enumerate().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_cannot_leave_its_block() {
        let text = header("g_a", "// a\r#endif\nb /* c\n// d\\", &[1, 2, 3, 4, 5, 6, 200]).unwrap();
        let expected = "#if 0\n// a\n// #endif\n// b /* c\n// d\\ //\n#endif\n\nconst BYTE g_a[] =\n\
                        {\n      1,   2,   3,   4,   5,   6, \n    200\n};\n";
        assert_eq!(text, expected);
        assert!(header("a[] = {0}; int b", "", &[]).is_err());
    }
}
