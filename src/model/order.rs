//! Puts things after what they depend on.

use std::collections::{HashMap, HashSet};

/// The indices of `nodes` in their given order, except that each comes after the known names that
/// it lists. The error is a cycle, with its first name repeated at the end.
pub fn sorted<'a>(nodes: &[(&'a str, Vec<&'a str>)]) -> Result<Vec<usize>, Vec<&'a str>> {
    let index: HashMap<&str, usize> =
        nodes.iter().enumerate().map(|(at, node)| (node.0, at)).collect();
    let (mut order, mut placed, mut entered) = (Vec::new(), HashSet::new(), HashSet::new());
    for start in 0..nodes.len() {
        let mut path = vec![start];
        while let Some(&at) = path.last() {
            entered.insert(at);
            let mut needs = nodes[at].1.iter().filter_map(|name| index.get(name).copied());
            match needs.find(|need| !placed.contains(need)) {
                Some(need) if entered.contains(&need) => {
                    let cycle = path.iter().skip_while(|at| **at != need).chain([&need]);
                    return Err(cycle.map(|at| nodes[*at].0).collect());
                }
                Some(need) => path.push(need),
                None => {
                    path.pop();
                    if placed.insert(at) {
                        order.push(at);
                    }
                }
            }
        }
    }
    Ok(order)
}
