//! The operators in order of their cost, and every measurement in a file.

use crate::timing::Cell;
use std::collections::BTreeMap;
use std::fmt::Write;

pub fn report(cells: &[Cell]) {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/sweep.tsv");
    let mut rows = String::from("family\toperator\titem\tsize\tboxed\tend\tns\tequivalent\n");
    for Cell { family, operator, item, size, boxed, end, time, equivalent } in cells {
        let equivalent = equivalent.map_or(String::new(), |time| format!("{time:.2}"));
        writeln!(rows, "{family}\t{operator}\t{item}\t{size}\t{boxed}\t{end:?}\t{time:.2}\t{equivalent}").unwrap();
    }
    std::fs::write(path, rows).unwrap();

    let maps: Vec<&Cell> = cells.iter().filter(|cell| cell.operator == "map").collect();
    let place = |cell: &Cell| (cell.family, cell.item, cell.size, cell.boxed, cell.end);
    let map_beside = |cell: &Cell| maps.iter().find(|map| place(map) == place(cell)).map(|map| map.time);
    rank("its equivalent", cells, |cell| cell.equivalent);
    rank("`map`", cells, |cell| map_beside(cell).filter(|_| cell.equivalent.is_none()));
    summarize(cells);
    println!("\nEvery measurement is in {path}");
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// Prints the time over the equivalent for each size and end: the median over operators, items and forms. A mean
/// would be ruled by the few pipelines that the compiler sums in closed form.
fn summarize(cells: &[Cell]) {
    let mut ratios = BTreeMap::<_, Vec<f64>>::new();
    for cell in cells {
        ratios
            .entry((cell.family, cell.size, cell.end))
            .or_default()
            .extend(cell.equivalent.map(|time| cell.time / time));
    }
    println!("\nTime over the equivalent, by size and end");
    for ((family, size, end), mut ratios) in ratios.into_iter().filter(|(_, ratios)| !ratios.is_empty()) {
        ratios.sort_by(f64::total_cmp);
        let faster = ratios.iter().filter(|&&ratio| ratio <= 1.0).count();
        println!(
            "{family} {size:>9} {end:?}: {:.2}; no slower in {faster} of {}",
            ratios[ratios.len() / 2],
            ratios.len()
        );
    }
}

/// Prints each operator's time over `baseline` for each size: the geometric mean over items, forms and ends.
fn rank(over: &str, cells: &[Cell], baseline: impl Fn(&Cell) -> Option<f64>) {
    let mut ratios = BTreeMap::<_, BTreeMap<u64, Vec<f64>>>::new();
    for cell in cells {
        if let Some(baseline) = baseline(cell) {
            let sizes = ratios.entry((cell.family, cell.operator)).or_default();
            sizes.entry(cell.size).or_default().push(cell.time / baseline);
        }
    }
    let mut lines = Vec::from_iter(ratios.iter().map(|((family, operator), sizes)| {
        let means = Vec::from_iter(sizes.values().map(|ratios| geometric_mean(ratios)));
        let columns = String::from_iter(sizes.keys().zip(&means).map(|(size, mean)| format!("{size:>9}: {mean:<7.2}")));
        (geometric_mean(&means), format!("{family} {operator:<32}{columns}"))
    }));
    lines.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("\nTime over {over}, by size");
    lines.iter().for_each(|(_, line)| println!("{}", line.trim_end()));
}
