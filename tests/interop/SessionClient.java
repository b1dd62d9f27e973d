// Runs statements through Trino's Java client, and keeps their session by the rules of the JDBC driver, which is built
// on it. Argument: URL. Each line of input is a JSON request, and is answered by a line.
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.airlift.units.Duration;
import io.trino.client.*;
import java.io.*;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.util.*;
import okhttp3.OkHttpClient;

public class SessionClient {
    static final ObjectMapper JSON = new ObjectMapper();
    static final OkHttpClient HTTP = new OkHttpClient();

    static ClientSession open(String url) {
        return ClientSession.builder().server(URI.create(url)).principal(Optional.of("ann")).source("trino-jdbc")
                .catalog("tpch").schema("tiny").timeZone(ZoneId.of("Asia/Tokyo")).locale(Locale.US)
                .clientTags(Set.of("nightly", "etl")).clientInfo("a test").traceToken(Optional.of("trace"))
                .clientRequestTimeout(Duration.valueOf("2m")).build();
    }

    static ClientSession follow(ClientSession session, StatementClient client) {
        Map<String, String> properties = new HashMap<>(session.getProperties());
        properties.putAll(client.getSetSessionProperties());
        properties.keySet().removeAll(client.getResetSessionProperties());
        Map<String, String> prepared = new HashMap<>(session.getPreparedStatements());
        prepared.putAll(client.getAddedPreparedStatements());
        prepared.keySet().removeAll(client.getDeallocatedPreparedStatements());
        ClientSession.Builder next = ClientSession.builder(session).properties(properties).preparedStatements(prepared).roles(client.getSetRoles());
        client.getSetCatalog().ifPresent(next::catalog);
        client.getSetSchema().ifPresent(next::schema);
        client.getSetPath().ifPresent(next::path);
        if (client.getStartedTransactionId() != null || client.isClearTransactionId()) {
            next.transactionId(client.getStartedTransactionId());
        }
        return next.build();
    }

    // Shows the class that the client chose for a value.
    static String describe(Object value) {
        if (value == null) {
            return null;
        }
        String kind = value instanceof List ? "List" : value instanceof Map ? "Map" : value.getClass().getSimpleName();
        return kind + " " + (value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value);
    }

    public static void main(String[] arguments) throws IOException {
        ClientSession session = open(arguments[0]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            JsonNode request = JSON.readTree(line);
            if (request.has("reconnect")) {
                session = open(arguments[0]);
            }
            Map<String, String> properties = new HashMap<>(session.getProperties());
            if (request.has("timeout")) {
                properties.put("query_max_run_time", request.get("timeout").asInt() + "s");
            }
            Map<String, Object> answer = new HashMap<>();
            List<List<?>> rows = new ArrayList<>();
            try (StatementClient client = StatementClientFactory.newStatementClient(HTTP, ClientSession.builder(session).properties(properties).build(), request.get("sql").asText())) {
                // The driver tells an update from a query by the first page that has columns.
                while (client.isRunning() && client.currentStatusInfo().getColumns() == null) {
                    client.advance();
                }
                QueryStatusInfo first = client.isRunning() ? client.currentStatusInfo() : client.finalStatusInfo();
                answer.put("id", first.getId());
                answer.put("update", first.getUpdateType());
                answer.put("columns", first.getColumns() == null ? null : first.getColumns().stream().map(Column::getName).toList());
                for (; client.isRunning() && !request.has("abandon"); client.advance()) {
                    for (List<Object> row : Objects.requireNonNullElse(client.currentData().getData(), List.<List<Object>>of())) {
                        rows.add(request.has("classes") ? row.stream().map(SessionClient::describe).toList() : row);
                    }
                }
                if (!client.isRunning()) {
                    QueryStatusInfo last = client.finalStatusInfo();
                    answer.put("count", last.getUpdateCount());
                    if (last.getError() != null) {
                        answer.put("error", last.getError().getErrorName());
                        answer.put("exception", last.getError().getFailureInfo().toException().getMessage());
                    }
                    else if (first.getUpdateType() != null) {
                        session = follow(session, client);
                    }
                }
            }
            answer.put("rows", rows);
            System.out.write(JSON.writeValueAsBytes(answer));
            System.out.println();
        }
        System.exit(0);
    }
}
