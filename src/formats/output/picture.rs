//! Draws a plot as SVG: its axes and dots through `plotters`, and its bins as compact paths.

use crate::error::Result;
use crate::formats::chart::{FONT, drawing_error};
use plotters::prelude::*;
use std::ops::Range;

const INK: RGBColor = RGBColor(0x1f, 0x4e, 0x9c);
const BAND_COLOR: RGBColor = RGBColor(0xff, 0xb0, 0x30);
const MAX_TICKS: usize = 10;

pub struct Picture {
    pub title: String,
    /// The width and the height in pixels.
    pub size: (u32, u32),
    pub x: AxisRange,
    pub y: AxisRange,
    pub marks: Marks,
    /// A stretch of the x axis that is shaded.
    pub band: Option<Range<f64>>,
}

pub struct AxisRange {
    pub label: String,
    pub span: Range<f64>,
}

pub enum Marks {
    Dots(Vec<(f64, f64)>),
    /// Rows of bins from the bottom. Each bin is empty, or an index into the palette.
    Bins {
        shades: Vec<Vec<Option<usize>>>,
        palette: &'static [&'static str],
    },
}

/// Where the area between the axes lies in the picture.
struct Pixels {
    xs: Range<i32>,
    ys: Range<i32>,
}

impl AxisRange {
    /// A short axis of integers gets no ticks between them.
    fn ticks(&self) -> usize {
        let width = self.span.end - self.span.start;
        if width.fract() == 0.0 { MAX_TICKS.min(width as usize + 1) } else { MAX_TICKS }
    }
}

impl Picture {
    pub fn draw(&self) -> Result<String> {
        let mut svg = String::new();
        let area = self.draw_all_but_bins(&mut svg)?;
        if let Marks::Bins { shades, palette } = &self.marks {
            let end = svg.rfind("</svg>").expect("the drawing is complete");
            svg.insert_str(end, &bin_paths(shades, palette, area));
        }
        Ok(svg)
    }

    fn draw_all_but_bins(&self, svg: &mut String) -> Result<Pixels> {
        let Self { x, y, .. } = self;
        let root = SVGBackend::with_string(svg, self.size).into_drawing_area();
        root.fill(&WHITE).map_err(drawing_error)?;
        let mut chart = ChartBuilder::on(&root)
            .caption(&self.title, (FONT, 18))
            .margin(10)
            .margin_right(30)
            .x_label_area_size(45)
            .y_label_area_size(75)
            .build_cartesian_2d(x.span.clone(), y.span.clone())
            .map_err(drawing_error)?;
        chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(x.ticks())
            .y_labels(y.ticks())
            .x_label_formatter(&tick_label)
            .y_label_formatter(&tick_label)
            .x_desc(&x.label)
            .y_desc(&y.label)
            .label_style((FONT, 14))
            .draw()
            .map_err(drawing_error)?;
        if let Some(band) = &self.band {
            let corners = [(band.start, y.span.start), (band.end, y.span.end)];
            let fill_and_outline = [BAND_COLOR.mix(0.25).filled(), BAND_COLOR.into()];
            chart.draw_series(fill_and_outline.map(|style| Rectangle::new(corners, style))).map_err(drawing_error)?;
        }
        if let Marks::Dots(dots) = &self.marks {
            chart.draw_series(dots.iter().map(|&dot| Circle::new(dot, 3, INK.filled()))).map_err(drawing_error)?;
        }
        let (xs, ys) = chart.plotting_area().get_pixel_range();
        root.present().map_err(drawing_error)?;
        Ok(Pixels { xs, ys })
    }
}

fn tick_label(position: &f64) -> String {
    if position.abs() < 1e10 {
        // Adding 0 turns -0 into 0.
        format!("{}", (position * 1e6).round() / 1e6 + 0.0)
    } else {
        format!("{position:.1e}")
    }
}

/// A path for each colour, in coordinates where a bin is one unit wide and high.
fn bin_paths(shades: &[Vec<Option<usize>>], palette: &[&str], area: Pixels) -> String {
    let Some(cols) = shades.first().map(Vec::len) else { return String::new() };
    let bin_width = area.xs.len() as f64 / cols as f64;
    let bin_height = area.ys.len() as f64 / shades.len() as f64;
    let left = area.xs.start;
    let middle_of_first_row = f64::from(area.ys.end) - bin_height / 2.0;
    let transform = format!("matrix({bin_width:.4} 0 0 {:.4} {left} {middle_of_first_row:.2})", -bin_height);
    let mut svg = format!("<g transform=\"{transform}\" shape-rendering=\"crispEdges\">\n");
    for (shade, color) in palette.iter().enumerate() {
        let path: String = shades.iter().enumerate().map(|(row, bins)| strokes(row, bins, shade)).collect();
        if !path.is_empty() {
            svg += &format!("<path stroke=\"{color}\" d=\"{path}\"/>\n");
        }
    }
    svg + "</g>\n"
}

/// One stroke for each run of bins with this shade. After the row's first, each starts relative to the one before.
fn strokes(row: usize, bins: &[Option<usize>], shade: usize) -> String {
    let mut path = String::new();
    let mut col = 0;
    let mut last_end = None;
    for run in bins.chunk_by(|a, b| a == b) {
        if run[0] == Some(shade) {
            path += &match last_end {
                Some(end) => format!("m{} 0h{}", col - end, run.len()),
                None => format!("M{col} {row}h{}", run.len()),
            };
            last_end = Some(col + run.len());
        }
        col += run.len();
    }
    path
}
