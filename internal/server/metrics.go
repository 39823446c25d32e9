package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"eim"
	"eim/internal/queue"
)

// Metrics counts what one server does, for Prometheus.
type Metrics struct {
	registry              *prometheus.Registry
	requests, tasks, rows *prometheus.CounterVec
	requestSeconds        *prometheus.HistogramVec
	taskSeconds           prometheus.Histogram
}

func newMetrics(q *queue.Queue) *Metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		requests: counter("eim_http_requests_total", "Requests answered.", "route", "status"),
		tasks:    counter("eim_tasks_total", "Tasks that this server's worker has ended.", "state"),
		rows:     counter("eim_rows_total", "Rows of those tasks, dry runs apart.", "status"),
		requestSeconds: prometheus.NewHistogramVec(
			prometheus.HistogramOpts{Name: "eim_http_request_seconds", Help: "Time to answer a request."}, []string{"route"}),
		taskSeconds: prometheus.NewHistogram(
			prometheus.HistogramOpts{Name: "eim_task_seconds", Help: "Time to run a task.", Buckets: prometheus.ExponentialBuckets(0.1, 4, 9)}),
	}
	m.registry.MustRegister(m.requests, m.tasks, m.rows, m.requestSeconds, m.taskSeconds,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), backlog{
			queue:   q,
			tasks:   prometheus.NewDesc("eim_queue_tasks", "Tasks that are not over, on all workers.", []string{"state"}, nil),
			workers: prometheus.NewDesc("eim_queue_workers", "Workers that are alive.", nil, nil),
		})
	return m
}

func (m *Metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

func (m *Metrics) answered(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.requestSeconds.WithLabelValues(route).Observe(took.Seconds())
}

// Ended counts a task.
func (m *Metrics) Ended(report *eim.Report) {
	m.tasks.WithLabelValues(string(report.State)).Inc()
	m.taskSeconds.Observe(report.Seconds)
	for status, rows := range report.Statuses {
		if !report.DryRun {
			m.rows.WithLabelValues(string(status)).Add(float64(rows))
		}
	}
}

// backlog asks the queue at each scrape.
type backlog struct {
	queue          *queue.Queue
	tasks, workers *prometheus.Desc
}

func (b backlog) Describe(out chan<- *prometheus.Desc) {
	out <- b.tasks
	out <- b.workers
}

func (b backlog) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	load, err := b.queue.Load(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(b.tasks, err)
		return
	}
	out <- prometheus.MustNewConstMetric(b.tasks, prometheus.GaugeValue, float64(load.Queued), "queued")
	out <- prometheus.MustNewConstMetric(b.tasks, prometheus.GaugeValue, float64(load.Running), "running")
	out <- prometheus.MustNewConstMetric(b.workers, prometheus.GaugeValue, float64(len(load.Workers)))
}
