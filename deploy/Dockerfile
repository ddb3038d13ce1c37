# From the top of a clone: docker build -f deploy/Dockerfile -t countersign .
# The image has no PostgreSQL, so set database_url, and `listen: ":8080"`.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /countersign ./cmd/countersign
RUN mkdir /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /countersign /countersign
# An MCP server that Countersign starts runs in a folder under one of these.
COPY --from=build --chown=65532:65532 /empty /tmp
COPY --from=build --chown=65532:65532 /empty /var/lib/countersign
ENV STATE_DIRECTORY=/var/lib/countersign
USER 65532:65532
WORKDIR /etc/countersign
EXPOSE 8080
ENTRYPOINT ["/countersign"]
CMD ["serve"]
