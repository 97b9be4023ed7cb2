package shop;

import io.micrometer.common.KeyValue;
import io.micrometer.observation.ObservationFilter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.observation.ChatModelObservationContext;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.json.JsonMapper;

@SpringBootApplication
public class Support {
  public static void main(String[] args) {
    System.exit(SpringApplication.exit(SpringApplication.run(Support.class, args)));
  }

  /** Spring AI puts no messages on its spans. */
  @Bean
  ObservationFilter messages() {
    return context -> {
      if (context instanceof ChatModelObservationContext chat && chat.getResponse() != null) {
        var json = JsonMapper.shared();
        var prompt = json.writeValueAsString(chat.getRequest().getInstructions());
        var completion = json.writeValueAsString(chat.getResponse().getResult().getOutput());
        context.addHighCardinalityKeyValue(KeyValue.of("gen_ai.prompt", prompt));
        context.addHighCardinalityKeyValue(KeyValue.of("gen_ai.completion", completion));
      }
      return context;
    };
  }

  @Bean
  CommandLineRunner run(ChatClient.Builder builder, SdkTracerProvider tracing) {
    return args -> {
      var shop = new Shop(builder.build(), List.of(args).contains("stream"));
      System.out.println(shop.answer(shop.client().prompt()
          .system("You are a support agent for an online shop.")
          .user("Où est ma commande A-1042?")
          .advisors(advisors -> advisors.param(ChatMemory.CONVERSATION_ID, "th-1"))
          .tools(shop)));
      tracing.forceFlush().join(30, TimeUnit.SECONDS);
    };
  }

  record Shop(ChatClient client, boolean streams) {
    String answer(ChatClient.ChatClientRequestSpec request) {
      return streams
          ? String.join("", request.stream().content().toIterable())
          : request.call().content();
    }

    @Tool(name = "lookup_order")
    String lookupOrder(String order_id) {
      return order_id + " left the warehouse";
    }

    @Tool(name = "check_refund")
    String checkRefund(String order_id) {
      throw new IllegalStateException("The refund service is down");
    }

    @Tool(name = "ask_expert")
    String askExpert(String question) {
      return answer(client.prompt().system("You know all about shipping.").user(question));
    }
  }
}
