//! Reads the code out of a Jupyter notebook.

use std::path::Path;

use serde_json::Value;

use super::language::extension;

pub(super) fn is_notebook(path: &Path) -> bool {
    extension(path) == "ipynb"
}

/// The code of all cells, or of the cell with the id `only`. Empty if the text is not a notebook.
pub(super) fn code_of(notebook: &str, only: Option<&str>) -> String {
    let notebook: Value = serde_json::from_str(notebook).unwrap_or_default();
    let mut code = String::new();
    for (number, cell) in notebook["cells"].as_array().into_iter().flatten().enumerate() {
        let is_wanted = only.is_none_or(|id| cell["id"] == id || id == format!("cell-{number}"));
        if cell["cell_type"] == "code" && is_wanted {
            match &cell["source"] {
                Value::Array(lines) => code.extend(lines.iter().filter_map(Value::as_str)),
                whole => code.extend(whole.as_str()),
            }
            code.push('\n');
        }
    }
    code
}
