//! Charts that stretch to any width. Their labels are text beside the drawing, so that they keep their size.

use maud::{Markup, html};

const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 100.0;

pub(super) struct Chart {
    pub title: String,
    /// The CSS class that colours it.
    pub tone: &'static str,
    pub unit: &'static str,
    pub points: Vec<Point>,
}

/// One span of time. It has no value if there was nothing to measure.
pub(super) struct Point {
    pub label: String,
    pub value: Option<f64>,
}

impl Chart {
    pub(super) fn bars(&self) -> Markup {
        // The top of the scale is even, so that its middle is a whole number.
        let highest = self.values().map(|(_, value)| value).fold(2.0, f64::max);
        let top = (highest / 2.0).ceil() * 2.0;
        let step = self.step();
        let bars = html! {
            @for (index, value) in self.values() {
                @let height = HEIGHT * value / top;
                @let left = step * (index as f64 + 0.15);
                rect x=(round(left)) y=(round(HEIGHT - height)) width=(round(step * 0.7)) height=(round(height)) {
                    (self.tooltip(index, value))
                }
            }
        };
        self.with_axes(0.0, top, bars)
    }

    /// A line on a scale from `bottom` to 100.
    pub(super) fn line(&self, bottom: f64) -> Markup {
        let position = |(index, value): (usize, f64)| {
            (round(self.step() * (index as f64 + 0.5)), round(HEIGHT * (100.0 - value) / (100.0 - bottom)))
        };
        let positions: Vec<(f64, f64)> = self.values().map(position).collect();
        let path = positions.iter().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ");
        let line = html! {
            @if let Some(((left, _), (right, _))) = positions.first().zip(positions.last()) {
                polygon points=(format!("{left},{HEIGHT} {path} {right},{HEIGHT}")) {}
                polyline points=(path) {}
            }
            @for ((index, value), (x, y)) in self.values().zip(&positions) {
                line.dot x1=(x) y1=(y) x2=(x) y2=(y) { (self.tooltip(index, value)) }
            }
        };
        self.with_axes(bottom, 100.0, line)
    }

    /// The width that each point takes.
    fn step(&self) -> f64 {
        WIDTH / self.points.len().max(1) as f64
    }

    /// The index and the value of each point that has one.
    pub(super) fn values(&self) -> impl Iterator<Item = (usize, f64)> {
        self.points.iter().enumerate().filter_map(|(index, point)| Some((index, point.value?)))
    }

    fn tooltip(&self, index: usize, value: f64) -> Markup {
        html! {
            title { (format!("{}: {value:.0}{}", self.points[index].label, self.unit)) }
        }
    }

    fn with_axes(&self, bottom: f64, top: f64, drawing: Markup) -> Markup {
        let figures = self.values().map(|(_, value)| format!("{value:.0}")).collect::<Vec<_>>().join(", ");
        let description = format!("{}: {figures}", self.title);
        let view_box = format!("0 0 {WIDTH} {HEIGHT}");
        html! {
            figure class={ "chart " (self.tone) } {
                .scale aria-hidden="true" {
                    @for value in [top, (top + bottom) / 2.0, bottom] {
                        span { (format!("{value:.0}{}", self.unit)) }
                    }
                }
                svg viewBox=(view_box) preserveAspectRatio="none" role="img" aria-label=(description) {
                    @for y in [0.0, HEIGHT / 2.0, HEIGHT] {
                        line.grid x1="0" y1=(y) x2=(WIDTH) y2=(y) {}
                    }
                    (drawing)
                }
                figcaption {
                    @for point in self.points.first().into_iter().chain(self.points.last()) {
                        span { (point.label) }
                    }
                }
            }
        }
    }
}

/// One decimal place is enough for a coordinate, and keeps the page small.
fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// A horizontal bar, filled to a `share` between 0 and 1.
pub(super) fn meter(share: f64, tone: &str) -> Markup {
    html! {
        progress class=(tone) max="1" value=(format!("{share:.3}")) aria-hidden="true" {}
    }
}
