package member

import (
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/sizing"
	"github.com/example/memcached-operator/internal/table"
)

const curveTimeout = 5 * time.Second

var (
	hitRatioDesc    = prometheus.NewDesc("memcached_sizing_hit_ratio", "The hit ratio that a multiple of today's memory would give.", []string{"factor"}, nil)
	advisedSizeDesc = prometheus.NewDesc("memcached_sizing_advised_members", "The number of members past which more gain little.", nil, nil)
	sampledDesc     = prometheus.NewDesc("memcached_sizing_sampled_reads", "The sampled reads that the curve comes from.", nil, nil)
)

// sizer models the whole cache, while the table gives this member that job. It works beside the loop, and delays no write.
type sizer struct {
	started time.Time
	// These are of the pod's own memcached, and are set before anything calls it.
	slabs       sizing.Slabs
	memoryBytes int64
	hasExtstore bool

	// members is 0 while another has the job. The loop sets it, and so must not wait for the mutex.
	members   atomic.Int64
	mutex     sync.Mutex
	estimator *sizing.Estimator
}

func newSizer(own *run) *sizer {
	growthFactor, _ := strconv.ParseFloat(own.settings["growth_factor"], 64)
	minBytes, _ := strconv.Atoi(own.settings["chunk_size"])
	memoryBytes, _ := strconv.ParseInt(own.settings["maxbytes"], 10, 64)
	return &sizer{started: time.Now(), slabs: sizing.NewSlabs(growthFactor, minBytes), memoryBytes: memoryBytes, hasExtstore: own.greeting.Extstore}
}

func (s *sizer) clock() time.Duration { return time.Since(s.started) + time.Minute }

func (s *sizer) follow(current *table.Table, own table.Run) {
	members := 0
	if chosen, _ := current.Sizer(); chosen.Run == own {
		members = current.Placement.Count()
	}
	s.members.Store(int64(members))
}

// use reports false while another member has the job.
func (s *sizer) use(work func(*sizing.Estimator)) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	members := int(s.members.Load())
	if members == 0 {
		s.estimator = nil
		return false
	}
	if s.estimator == nil {
		s.estimator = sizing.NewEstimator(s.slabs)
	}
	s.estimator.SetSize(members, s.memoryBytes)
	work(s.estimator)
	return true
}

func (s *sizer) takeTraces(conn *tls.Conn) {
	for batches := (&sizing.Receiver{From: conn, Clock: s.clock}); ; {
		var threshold sizing.Threshold
		batch, err := batches.Next()
		if err != nil || !s.use(func(e *sizing.Estimator) { threshold = e.Take(batch, s.clock()) }) || binary.Write(conn, binary.BigEndian, threshold) != nil {
			return
		}
	}
}

func (s *sizer) curve() (curve sizing.Curve, hasJob bool) {
	hasJob = s.use(func(e *sizing.Estimator) { curve = e.Curve(s.clock()) })
	if curve.HasExtstore = s.hasExtstore; s.hasExtstore {
		curve.Points = nil
	}
	return curve, hasJob
}

func (s *sizer) tellCurve(conn *tls.Conn) {
	if curve, hasJob := s.curve(); hasJob && conn.SetDeadline(time.Now().Add(curveTimeout)) == nil {
		_ = json.NewEncoder(conn).Encode(curve)
	}
}

// Describe sends nothing, which leaves the collector unchecked.
func (s *sizer) Describe(chan<- *prometheus.Desc) {}

func (s *sizer) Collect(metrics chan<- prometheus.Metric) {
	curve, hasJob := s.curve()
	if !hasJob {
		return
	}
	metrics <- prometheus.MustNewConstMetric(sampledDesc, prometheus.GaugeValue, float64(curve.SampledReads))
	for _, point := range curve.Points {
		metrics <- prometheus.MustNewConstMetric(hitRatioDesc, prometheus.GaugeValue, point.HitRatio, strconv.FormatFloat(point.Factor, 'g', -1, 64))
	}
	if advice, _ := curve.Advise(); advice != nil {
		metrics <- prometheus.MustNewConstMetric(advisedSizeDesc, prometheus.GaugeValue, float64(advice.Members))
	}
}
