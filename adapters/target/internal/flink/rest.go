package flink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
)

// A cluster is the URL of Flink's REST API.
type cluster string

const (
	callTimeout = 10 * time.Second
	// Flink plans a job before it answers the request to run it.
	runTimeout = 3 * time.Minute
)

// client follows no redirect, so that nothing goes to a host that the node does not name.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// An answer has the fields that matter of all of Flink's.
type answer struct {
	Filename, Status string
	Errors           []string
	ExceptionHistory struct{ Entries []struct{ Stacktrace string } }
}

// A refusal is an answer that tells of an error.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

func (c cluster) call(ctx context.Context, timeout time.Duration, method, resource, contentType string, body []byte) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, string(c)+resource, bytes.NewReader(body))
	if err != nil {
		return a, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return a, fmt.Errorf("cannot reach the cluster: %w\nhint: start it, or correct the node's url", failure.Err)
	}
	defer func() { _ = response.Body.Close() }() // it is only read
	err = json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&a)
	switch {
	case response.StatusCode/100 != 2 && len(a.Errors) > 0:
		return a, &refusal{response.StatusCode, rootCause(a.Errors[len(a.Errors)-1])}
	case response.StatusCode/100 != 2 || err != nil:
		return a, fmt.Errorf("its answer (%s) is not that of Flink's REST API\nhint: correct the node's url", response.Status)
	}
	return a, nil
}

func (c cluster) ask(ctx context.Context, method, resource string) (answer, error) {
	return c.call(ctx, callTimeout, method, resource, "application/json", nil)
}

type runRequest struct {
	JobID       string   `json:"jobId"`
	Parallelism int      `json:"parallelism,omitempty"`
	Arguments   []string `json:"programArgsList"`
}

// run uploads the runner for one job, and leaves no copy of it on the cluster.
func (c cluster) run(ctx context.Context, request runRequest) error {
	var form bytes.Buffer // to which no write fails
	w := multipart.NewWriter(&form)
	file, _ := w.CreateFormFile("jarfile", "moteql-runner.jar")
	_, _ = io.WriteString(file, runnerJar)
	_ = w.Close()
	uploaded, err := c.call(ctx, callTimeout, http.MethodPost, "/jars/upload", w.FormDataContentType(), form.Bytes())
	if _, refused := errors.AsType[*refusal](err); refused {
		return fmt.Errorf("the cluster takes no jar: %w\nhint: it must be a session cluster with web.submit.enable", err)
	} else if err != nil {
		return err
	}
	jar := "/jars/" + url.PathEscape(path.Base(strings.ReplaceAll(uploaded.Filename, `\`, "/")))
	defer func() { _, _ = c.ask(context.WithoutCancel(ctx), http.MethodDelete, jar) }() // one that is left does no harm
	body, _ := json.Marshal(request)                                                    // its type cannot fail
	_, err = c.call(ctx, runTimeout, http.MethodPost, jar+"/run", "application/json", body)
	if _, refused := errors.AsType[*refusal](err); refused {
		return fmt.Errorf("the cluster refused the job: %w", err)
	}
	return err
}

// fate says why a job will give no more rows, unless it runs or has finished well. err is a fault in finding out.
func (c cluster) fate(ctx context.Context, id string) (fate, err error) {
	a, err := c.ask(ctx, http.MethodGet, "/jobs/"+id+"/status")
	if r, refused := errors.AsType[*refusal](err); refused && r.status == http.StatusNotFound {
		return errors.New("the cluster no longer knows the job; it may have been restarted"), nil
	}
	switch a.Status {
	case "CANCELED", "SUSPENDED":
		return fmt.Errorf("the job was %s on the cluster", strings.ToLower(a.Status)), nil
	case "FAILED":
		if a, err = c.ask(ctx, http.MethodGet, "/jobs/"+id+"/exceptions"); err != nil || len(a.ExceptionHistory.Entries) == 0 {
			return errors.New("the job failed, and the cluster does not say why"), nil
		}
		return errors.New("the job failed: " + rootCause(a.ExceptionHistory.Entries[0].Stacktrace)), nil
	}
	return nil, err
}

func (c cluster) cancel(id string) {
	_, _ = c.ask(context.Background(), http.MethodPatch, "/jobs/"+id+"?mode=cancel") // without its bridge the job ends anyway
}

var exceptionClass = regexp.MustCompile(`^([a-z]\w*\.)+[\w$]+: `)

// rootCause returns the message of the last cause in a Java stack trace.
func rootCause(trace string) string {
	const cause, most = "\nCaused by: ", 500
	if i := strings.LastIndex(trace, cause); i >= 0 {
		trace = trace[i+len(cause):]
	}
	line, _, _ := strings.Cut(strings.TrimSpace(trace), "\n")
	for exceptionClass.MatchString(line) {
		line = exceptionClass.ReplaceAllString(line, "")
	}
	return comment(line[:min(len(line), most)])
}
