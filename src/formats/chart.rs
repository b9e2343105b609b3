//! Log-log charts of time against size.

use crate::error::{Error, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use std::ops::Range;

pub(super) const FONT: &str = "sans-serif";
const PANEL_WIDTH: u32 = 440;
const PANEL_HEIGHT: u32 = 330;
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

/// From the least value to the greatest, with a factor of `room` at each end.
fn span(values: impl Iterator<Item = f64> + Clone, room: f64) -> Range<f64> {
    let least = values.clone().reduce(f64::min).unwrap_or(1.0);
    let most = values.reduce(f64::max).unwrap_or(1.0);
    least / room..most * room
}

/// An SVG with the `notes` above the panels.
pub fn draw_curves(notes: &[String], panels: &[Panel]) -> Result<String> {
    let rows = panels.len().div_ceil(COLUMNS).max(1);
    let heading_height = 16 + 22 * notes.len() as u32;
    let size = (PANEL_WIDTH * COLUMNS as u32, heading_height + PANEL_HEIGHT * rows as u32);
    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE).map_err(drawing_error)?;
        for (note, line) in notes.iter().zip(0..) {
            root.draw_text(&printable(note), &(FONT, 18).into(), (16, 12 + 22 * line)).map_err(drawing_error)?;
        }
        let (_, below_heading) = root.split_vertically(heading_height);
        for (panel, area) in panels.iter().zip(below_heading.split_evenly((rows, COLUMNS))) {
            panel.draw(&area)?;
        }
        root.present().map_err(drawing_error)?;
    }
    Ok(svg)
}

impl Curve {
    /// The points that logarithmic axes can show.
    fn shown(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.points.iter().copied().filter(|&(size, seconds)| size.is_normal() && size > 0.0 && seconds > 0.0)
    }
}

impl Panel {
    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>) -> Result<()> {
        let points = self.curves.iter().flat_map(Curve::shown);
        let sizes = span(points.clone().map(|(size, _)| size), 1.4);
        let times = span(points.map(|(_, seconds)| seconds), 3.2);
        let mut chart = ChartBuilder::on(area)
            .caption(printable(&self.title), (FONT, 18))
            .margin(12)
            .x_label_area_size(40)
            .y_label_area_size(60)
            .build_cartesian_2d(sizes.log_scale().base(2.0), times.log_scale())
            .map_err(drawing_error)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_labels(7)
            .y_labels(7)
            .x_label_formatter(&size_label)
            .y_label_formatter(&time_label)
            .x_desc(printable(&self.size_label))
            .label_style((FONT, 14))
            .draw()
            .map_err(drawing_error)?;
        for (curve, color) in self.curves.iter().zip(COLORS).filter(|(curve, _)| !curve.points.is_empty()) {
            let line = LineSeries::new(curve.shown(), color.stroke_width(2).filled()).point_size(3);
            let key = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], color.stroke_width(2));
            chart.draw_series(line).map_err(drawing_error)?.label(curve.name).legend(key);
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 14)).draw().map_err(drawing_error)
    }
}

fn size_label(size: &f64) -> String {
    if *size < 1e4 { format!("{}", (size * 1e3).round() / 1e3) } else { format!("2^{:.0}", size.log2()) }
}

fn time_label(seconds: &f64) -> String {
    // The nudge keeps a tick just under a power of ten from being shown in the smaller unit.
    format!("{:.0?}", std::time::Duration::from_secs_f64(seconds * 1.0001))
}
