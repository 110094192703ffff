//! Reads a reflection file, as an engine would.

use serde_json::Value;

pub fn number(value: &Value) -> u32 {
    value.as_u64().expect("a whole number") as u32
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

/// The words of a constant buffer. `values` has a list for each vector and array, and a list of rows for a matrix.
pub fn fill(buffer: &Value, values: &Value) -> Vec<u32> {
    let mut words = vec![0; number(&buffer["size"]) as usize / 4];
    write(&mut words, 0, &buffer["contents"], values);
    words
}

fn write(words: &mut [u32], offset: u32, ty: &Value, value: &Value) {
    match value {
        Value::Object(values) => {
            for member in list(&ty["members"]) {
                let value = &values[member["name"].as_str().unwrap()];
                write(words, offset + number(&member["offset"]), member, value);
            }
        }
        Value::Array(elements) if ty["array_stride"].is_number() => {
            for (index, element) in (0..).zip(elements) {
                write(words, offset + index * number(&ty["array_stride"]), &ty["element"], element);
            }
        }
        Value::Array(rows) if ty["matrix_stride"].is_number() => {
            let stride = number(&ty["matrix_stride"]);
            let [down, right] = if ty["row_major"] == true { [stride, 4] } else { [4, stride] };
            for (row, numbers) in (0..).zip(rows) {
                for (column, number) in (0..).zip(list(numbers)) {
                    write(words, offset + row * down + column * right, ty, number);
                }
            }
        }
        Value::Array(components) => {
            (0..).zip(components).for_each(|(at, it)| write(words, offset + 4 * at, ty, it));
        }
        _ if ty["scalar"] == "float" => {
            words[offset as usize / 4] = (value.as_f64().unwrap() as f32).to_bits();
        }
        _ => words[offset as usize / 4] = number(value),
    }
}
