//! Log-log charts of time against size.

use crate::error::{Error, Result};
use plotters::prelude::*;
use std::ops::Range;

pub(super) const FONT: &str = "sans-serif";
const PANEL_SIZE: (u32, u32) = (440, 330);
const COLUMNS: usize = 3;
const COLORS: [RGBColor; 2] = [RGBColor(0x1f, 0x4e, 0x9c), RGBColor(0xe0, 0x6c, 0x00)];

pub struct Panel {
    pub title: String,
    pub size_label: String,
    pub curves: [Curve; 2],
}

pub struct Curve {
    pub name: &'static str,
    /// Sizes and seconds.
    pub points: Vec<(f64, f64)>,
}

pub(super) fn drawing_error(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot draw it: {cause}"))
}

/// Control characters cannot stand in XML, even escaped.
fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() || letter >= '\u{fffe}' { ' ' } else { letter }).collect()
}

fn span(values: impl Iterator<Item = f64> + Clone, room: f64) -> Range<f64> {
    values.clone().reduce(f64::min).unwrap_or(1.0) / room..values.reduce(f64::max).unwrap_or(1.0) * room
}

/// An SVG with the `notes` above the panels.
pub fn draw_curves(notes: &[String], panels: &[Panel]) -> Result<String> {
    let (rows, heading) = (panels.len().div_ceil(COLUMNS).max(1), 16 + 22 * notes.len() as u32);
    let mut svg = String::new();
    let size = (PANEL_SIZE.0 * COLUMNS as u32, heading + PANEL_SIZE.1 * rows as u32);
    let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    root.fill(&WHITE).map_err(drawing_error)?;
    for (note, line) in notes.iter().zip(0..) {
        root.draw_text(&printable(note), &(FONT, 18).into(), (16, 12 + 22 * line)).map_err(drawing_error)?;
    }
    for (panel, area) in panels.iter().zip(root.split_vertically(heading).1.split_evenly((rows, COLUMNS))) {
        let shown = |curve: &Curve| -> Vec<(f64, f64)> {
            curve.points.iter().copied().filter(|&(x, y)| x.is_normal() && x > 0.0 && y > 0.0).collect()
        };
        let all: Vec<(f64, f64)> = panel.curves.iter().flat_map(shown).collect();
        let (xs, ys) = (span(all.iter().map(|point| point.0), 1.4), span(all.iter().map(|point| point.1), 3.2));
        let mut builder = ChartBuilder::on(&area);
        builder.caption(printable(&panel.title), (FONT, 18)).margin(12).x_label_area_size(40).y_label_area_size(60);
        let mut chart = builder.build_cartesian_2d(xs.log_scale().base(2.0), ys.log_scale()).map_err(drawing_error)?;
        let size =
            |x: &f64| if *x < 1e4 { format!("{}", (x * 1e3).round() / 1e3) } else { format!("2^{:.0}", x.log2()) };
        let seconds = |y: &f64| format!("{:.0?}", std::time::Duration::from_secs_f64(*y * 1.0001));
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).x_labels(7).y_labels(7).x_label_formatter(&size).y_label_formatter(&seconds);
        mesh.x_desc(printable(&panel.size_label)).label_style((FONT, 14)).draw().map_err(drawing_error)?;
        for (curve, color) in panel.curves.iter().zip(COLORS).filter(|(curve, _)| !curve.points.is_empty()) {
            let line = LineSeries::new(shown(curve), color.stroke_width(2).filled()).point_size(3);
            let key = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], color.stroke_width(2));
            chart.draw_series(line).map_err(drawing_error)?.label(curve.name).legend(key);
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 14)).draw().map_err(drawing_error)?;
    }
    root.present().map_err(drawing_error)?;
    drop(root);
    Ok(svg)
}
