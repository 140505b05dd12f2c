/* The wiring of the node {{.Node}}, which must be installed with that address. query.h tells what each channel is to read. */
configuration QueryAppC {}
implementation {
  enum { AM_MOTEQL = 0x51 };
  components MainC, QueryP, SensorsP, RadioP, ActiveMessageC, LocalTimeMilliC;
  components new TimerMilliC() as Alarm, new AMSenderC(AM_MOTEQL), new AMReceiverC(AM_MOTEQL);
  QueryP.Boot -> MainC;
  QueryP.Alarm -> Alarm;
  QueryP.LocalTime -> LocalTimeMilliC;
  QueryP.Sensors -> SensorsP;
  QueryP.Radio -> RadioP;
  RadioP.Boot -> MainC;
  RadioP.Control -> ActiveMessageC;
  RadioP.AMSend -> AMSenderC;
  RadioP.Receive -> AMReceiverC;
{{- range .Channels}}
  components new DemoSensorC() as Channel{{.}};
  SensorsP.Read[{{.}}] -> Channel{{.}};
{{- end}}
}
