{{/* A pod that runs argus. Takes root, part, args, secret and data, which is a volume's source. */}}
{{- define "argus.pod" -}}
{{- $values := .root.Values -}}
selector:
  matchLabels: {app.kubernetes.io/name: argus-{{ .part }}, app.kubernetes.io/instance: {{ .root.Release.Name | quote }}}
template:
  metadata:
    labels: {app.kubernetes.io/name: argus-{{ .part }}, app.kubernetes.io/instance: {{ .root.Release.Name | quote }}}
    annotations: {argus/options: {{ toJson $values.options | sha256sum | quote }}}
  spec:
    {{- if eq .part "agent" }}
    serviceAccountName: {{ .root.Release.Name }}-agent
    {{- else }}
    automountServiceAccountToken: false
    {{- end }}
    enableServiceLinks: false
    securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
    containers:
      - name: argus
        image: {{ $values.image | quote }}
        command: [/usr/local/bin/argus]
        args: {{ toJson .args }}
        workingDir: /data
        {{- /* Its argus.yaml comes from the chart's own values. */}}
        env: [{name: ARGUS_TRUST, value: "1"}]
        {{- with .secret }}
        envFrom: [{secretRef: {name: {{ quote . }}}}]
        {{- end }}
        {{- if eq .part "server" }}
        ports: [{name: http, containerPort: 4318}]
        readinessProbe: {httpGet: {path: /healthz, port: http}}
        {{- end }}
        resources: {{ toJson $values.resources }}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        volumeMounts:
          - {name: data, mountPath: /data}
          - {name: options, mountPath: /data/argus.yaml, subPath: argus.yaml}
          {{- range $values.extraVolumeMounts }}
          - {{ toJson . }}
          {{- end }}
    volumes:
      - {{ merge (dict "name" "data") .data | toJson }}
      - {name: options, configMap: {name: {{ .root.Release.Name }}-options}}
      {{- range $values.extraVolumes }}
      - {{ toJson . }}
      {{- end }}
{{- end }}
