//! Draws the order of a plan's steps.

use std::collections::HashMap;
use std::fmt::Write;

use crate::model::{order, text};
use crate::plan::Plan;

/// A way to draw the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Graph {
    Text,
    Mermaid,
}

/// The order of a plan's steps, drawn.
pub fn draw(plan: &Plan, graph: Graph) -> String {
    if graph == Graph::Mermaid { mermaid(plan) } else { tiers(plan) }
}

/// Steps that wait for the same number of others stand in one bracket.
fn tiers(plan: &Plan) -> String {
    let edges: Vec<_> = plan
        .steps
        .iter()
        .map(|step| (step.id.as_str(), step.after.iter().map(String::as_str).collect()))
        .collect();
    let (mut tier_of, mut tiers) = (HashMap::<&str, usize>::new(), Vec::<Vec<usize>>::new());
    for at in order::sorted(&edges).unwrap_or_else(|_| (0..edges.len()).collect()) {
        let tier =
            edges[at].1.iter().filter_map(|id| tier_of.get(id)).max().map_or(0, |last| last + 1);
        tier_of.insert(edges[at].0, tier);
        tiers.resize(tiers.len().max(tier + 1), Vec::new());
        tiers[tier].push(at);
    }
    let bracket = |tier: &Vec<usize>| {
        let line = |(place, at): (usize, &usize)| {
            let step = &plan.steps[*at];
            let edge = [["├", "└"], ["┌", "─"]][usize::from(place == 0)]
                [usize::from(place + 1 == tier.len())];
            let after = if step.after.is_empty() {
                String::new()
            } else {
                format!("  ← {}", step.after.join(", "))
            };
            format!("{edge} {} {}{after}\n", step.id, console::truncate_str(&step.title, 52, "…"))
        };
        tier.iter().enumerate().map(line).collect::<String>()
    };
    tiers.iter().map(bracket).collect::<Vec<_>>().join("↓\n")
}

fn mermaid(plan: &Plan) -> String {
    let mut chart = "flowchart TD\n".to_owned();
    let escape = |c: char| {
        if c.is_alphanumeric() || " .,/-_".contains(c) {
            c.to_string()
        } else {
            format!("#{};", c as u32)
        }
    };
    for step in &plan.steps {
        let _ = writeln!(
            chart,
            "  {0}[\"{0} {1}\"]",
            step.id,
            text::clip(&step.title.replace('`', ""), 60).chars().map(escape).collect::<String>()
        );
    }
    for step in &plan.steps {
        let known = step.after.iter().filter(|id| plan.steps.iter().any(|other| other.id == **id));
        chart.extend(known.map(|earlier| format!("  {earlier} --> {}\n", step.id)));
    }
    chart
}
