//! Log-log charts of time against size.

use crate::error::{Error, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use std::ops::Range;

pub(super) const FONT: &str = "sans-serif";
const PANEL_WIDTH: u32 = 440;
const PANEL_HEIGHT: u32 = 330;
const LINE_HEIGHT: i32 = 22;
const COLUMNS: usize = 3;
const COLORS: [RGBColor; 2] = [RGBColor(0x1f, 0x4e, 0x9c), RGBColor(0xe0, 0x6c, 0x00)];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub struct Panel {
    pub title: String,
    pub size_label: String,
    /// Each by ascending size.
    pub curves: [Vec<Point>; 2],
}

/// Its times are in seconds.
pub struct Point {
    pub size: f64,
    pub median: f64,
    /// From the fastest run to the slowest.
    pub range: Range<f64>,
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

/// An SVG with the `notes` and the curves' `names` above the panels, where they can cover no data.
pub fn draw_curves(notes: &[String], names: [&str; 2], panels: &[Panel]) -> Result<String> {
    let rows = panels.len().div_ceil(COLUMNS).max(1);
    let heading_height = 16 + LINE_HEIGHT as u32 * (notes.len() as u32 + 1);
    let size = (PANEL_WIDTH * COLUMNS as u32, heading_height + PANEL_HEIGHT * rows as u32);
    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE).map_err(drawing_error)?;
        for (note, line) in notes.iter().zip(0..) {
            root.draw_text(&printable(note), &(FONT, 18).into(), (16, 12 + LINE_HEIGHT * line))
                .map_err(drawing_error)?;
        }
        let is_drawn = |curve: usize| panels.iter().any(|panel| !panel.curves[curve].is_empty());
        let keys = (0..names.len()).filter(|&curve| is_drawn(curve)).map(|curve| (names[curve], COLORS[curve]));
        draw_legend(&root, keys, 12 + LINE_HEIGHT * notes.len() as i32)?;
        let (_, below_heading) = root.split_vertically(heading_height);
        for (panel, area) in panels.iter().zip(below_heading.split_evenly((rows, COLUMNS))) {
            panel.draw(&area)?;
        }
        root.present().map_err(drawing_error)?;
    }
    Ok(svg)
}

fn draw_legend<'a>(area: &Area, keys: impl Iterator<Item = (&'a str, RGBColor)>, top: i32) -> Result<()> {
    let mut left = 16;
    for (name, color) in keys {
        let line = PathElement::new([(left, top + 8), (left + 24, top + 8)], color.stroke_width(3));
        area.draw(&line).map_err(drawing_error)?;
        area.draw_text(name, &(FONT, 18).into(), (left + 30, top)).map_err(drawing_error)?;
        left += 60 + 9 * name.len() as i32;
    }
    area.draw_text("bars reach from the fastest run to the slowest", &(FONT, 18).into(), (left, top))
        .map_err(drawing_error)
}

/// The points that logarithmic axes can show.
fn shown(points: &[Point]) -> impl Iterator<Item = &Point> + Clone {
    points.iter().filter(|point| point.size.is_normal() && point.size > 0.0 && point.range.start > 0.0)
}

impl Panel {
    fn draw(&self, area: &Area) -> Result<()> {
        let points = self.curves.iter().flat_map(|curve| shown(curve));
        // Either margin is enough for a tick, wherever the points lie.
        let sizes = span(points.clone().map(|point| point.size), 1.42);
        let times = span(points.flat_map(|point| [point.range.start, point.range.end]), 3.2);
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
        for (curve, color) in self.curves.iter().zip(COLORS) {
            let medians = shown(curve).map(|point| (point.size, point.median));
            chart
                .draw_series(LineSeries::new(medians, color.stroke_width(2).filled()).point_size(2))
                .map_err(drawing_error)?;
            let bar = |point: &Point| {
                let Range { start, end } = point.range;
                ErrorBar::new_vertical(point.size, start, point.median, end, color.filled(), 6)
            };
            chart.draw_series(shown(curve).map(bar)).map_err(drawing_error)?;
        }
        Ok(())
    }
}

/// The ticks lie at powers of two.
fn size_label(size: &f64) -> String {
    format!("2^{}", size.log2().round() as i32)
}

fn time_label(seconds: &f64) -> String {
    // The nudge keeps a tick just under a power of ten from being shown in the smaller unit.
    format!("{:.0?}", std::time::Duration::from_secs_f64(seconds * 1.0001))
}
