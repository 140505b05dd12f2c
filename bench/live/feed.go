//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	sensors = 1000
	topics  = "sensors/+/reading"
)

// A feed is encoded beforehand, so that publishing it takes little from the broker and the subscriber.
type feed struct {
	messages, qos int
	packets       bytes.Buffer
}

// recordedFeed has a reading of each sensor for each second. Its last message is a day later, and closes all windows.
func recordedFeed(messages, qos int) *feed {
	const start, day = 1767225600_000, 86400_000
	return newFeed(messages, qos, func(i int) int64 { return int64(start + i + (i+1)/messages*day) })
}

func newFeed(messages, qos int, milliseconds func(int) int64) *feed {
	f := &feed{messages: messages, qos: qos}
	connect := packets.NewControlPacket(packets.Connect).(*packets.ConnectPacket)
	connect.ProtocolName, connect.ProtocolVersion, connect.CleanSession = "MQTT", 4, true
	_ = connect.Write(&f.packets) // a buffer takes all
	for i := range messages {
		p := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
		p.Qos, p.MessageID, p.TopicName = byte(qos), uint16(i%65535+1), fmt.Sprintf("sensors/s%03d/reading", i%sensors)
		p.Payload = fmt.Appendf(nil, `{"ts":%d,"temp":%.2f,"humidity":%.1f,"battery":%d}`, milliseconds(i), 15+float64(i*37%1500)/100, 30+float64(i*11%400)/10, 100-i%60)
		_ = p.Write(&f.packets)
	}
	_ = packets.NewControlPacket(packets.Pingreq).Write(&f.packets)
	return f
}

// publish returns once the broker has answered the ping that follows the messages.
func (f *feed) publish(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	const connack, puback, pingresp = 4, 4, 2 // bytes
	err, written := conn.SetDeadline(time.Now().Add(5*time.Minute)), make(chan error)
	go func() {
		_, err := conn.Write(f.packets.Bytes())
		written <- err
	}()
	_, fault := io.CopyN(io.Discard, bufio.NewReader(conn), int64(connack+f.qos*f.messages*puback+pingresp))
	return errors.Join(err, fault, <-written, conn.Close())
}
